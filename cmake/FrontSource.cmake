# Writes SOURCE, which defines workers/schema_cache/front_program.h from the file PROGRAM.
file(SHA256 "${PROGRAM}" checksum)
file(READ "${PROGRAM}" hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE "${SOURCE}" "#include \"workers/schema_cache/front_program.h\"
static const unsigned char bytes[] = {${bytes}};
const FrontProgram FRONT_PROGRAM = {bytes, sizeof bytes, \"${checksum}\"};
")
