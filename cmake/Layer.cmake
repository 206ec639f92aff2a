# add_layer(DIRECTORY DEPENDENCY...) makes a library, named after DIRECTORY, of the sources in it.
# A dependency is an earlier layer or a package. A layer sees its own headers and those of the layers
# that it names, as "LAYER/file.h". It does not see what those layers name in turn, so an include that
# skips a layer or points the wrong way fails the build.
#
# A target that is not a layer, such as a test, sees the layer that it links and all those below.
function(add_layer directory)
  get_filename_component(name "${directory}" NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${directory}/*.c")
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  set(views "${CMAKE_BINARY_DIR}/include")
  file(MAKE_DIRECTORY "${views}/${name}")
  file(CREATE_LINK "${CMAKE_SOURCE_DIR}/${directory}" "${views}/${name}/${name}" SYMBOLIC)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${views}/${name}")
  set_property(GLOBAL APPEND PROPERTY LAYERS ${name})
  get_property(layers GLOBAL PROPERTY LAYERS)
  foreach(dependency IN LISTS ARGN)
    if(dependency IN_LIST layers)
      get_property(packages TARGET ${dependency} PROPERTY PACKAGES)
      target_include_directories(${name} PRIVATE "${views}/${dependency}")
      target_link_libraries(${name} PRIVATE ${packages} INTERFACE ${dependency})
    else()
      set_property(TARGET ${name} APPEND PROPERTY PACKAGES ${dependency})
      target_link_libraries(${name} PUBLIC ${dependency})
    endif()
  endforeach()
endfunction()
