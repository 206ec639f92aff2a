# Parsing all of openapi.json would be over half of a short command's work. So the build splits it, and
# a request parses only its own route and schemas.
add_executable(split-openapi schema/split/main.c)
target_link_libraries(split-openapi PRIVATE support)

set(parts_source "${CMAKE_BINARY_DIR}/generated/openapi_parts.c")
add_custom_command(OUTPUT "${parts_source}"
  COMMAND split-openapi "${CMAKE_SOURCE_DIR}/schema/openapi.json" "${parts_source}"
  DEPENDS split-openapi schema/openapi.json VERBATIM)
target_sources(schema PRIVATE "${parts_source}")
