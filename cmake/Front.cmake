# The schema cache's front is a program of its own, since tofu starts it several times in each job
# and stackfan's libraries take 20 ms to load. It is compiled into stackfan, which writes it into a
# home's cache. So there is still one file to install, and the two cannot differ in version.
file(GLOB front_sources CONFIGURE_DEPENDS workers/schema_cache/front/*.c)
add_executable(provider-front ${front_sources} workers/schema_cache/type_names.c)
target_include_directories(provider-front PRIVATE "${CMAKE_BINARY_DIR}/include/workers")
target_link_libraries(provider-front PRIVATE support PkgConfig::NGHTTP2)
target_link_options(provider-front PRIVATE -Wl,--strip-debug)

set(front_source "${CMAKE_BINARY_DIR}/generated/front_program.c")
add_custom_command(OUTPUT "${front_source}"
  COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:provider-front>" "-DSOURCE=${front_source}"
          -P "${CMAKE_CURRENT_LIST_DIR}/FrontSource.cmake"
  DEPENDS provider-front cmake/FrontSource.cmake VERBATIM)
target_sources(workers PRIVATE "${front_source}")
