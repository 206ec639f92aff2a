# add_layer(DIRECTORY DEPENDENCY...) makes a library, named after DIRECTORY, of the sources in it.
# A layer sees its own headers and those of its dependencies, as "LAYER/file.h", and no others.
# So an include that points the wrong way fails the build.
function(add_layer directory)
  get_filename_component(name "${directory}" NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${directory}/*.c")
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  set(view "${CMAKE_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${CMAKE_SOURCE_DIR}/${directory}" "${view}/${name}" SYMBOLIC)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${view}")
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
