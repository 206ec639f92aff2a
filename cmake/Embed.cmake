# embed_files(TARGET SYMBOL BASE_DIR FILE...) compiles text files into TARGET as the table
# `const EmbeddedFile SYMBOL[]`, named by their paths below BASE_DIR.
function(embed_files target symbol base)
  set(arrays "")
  set(rows "")
  set(index 0)
  foreach(name IN LISTS ARGN)
    file(READ "${base}/${name}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char text${index}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", (const char *)text${index}},\n")
    math(EXPR index "${index} + 1")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${base}/${name}")
  endforeach()
  set(source "${CMAKE_BINARY_DIR}/generated/${symbol}.c")
  file(CONFIGURE OUTPUT "${source}" CONTENT
    "#include \"support/embedded.h\"\n${arrays}const EmbeddedFile ${symbol}[] = {\n${rows}    {0, 0},\n};\n")
  target_sources(${target} PRIVATE "${source}")
endfunction()
