pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

foreach(suite unit e2e)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.c)
  add_executable(${suite} ${sources})
  target_include_directories(${suite} PRIVATE .)
  target_link_libraries(${suite} PRIVATE cli PkgConfig::CRITERION)
  # Criterion's macros define functions with no prototype.
  target_compile_options(${suite} PRIVATE -Wno-missing-prototypes)
  target_compile_definitions(${suite} PRIVATE
    SOURCE_DIR="${CMAKE_SOURCE_DIR}" STACKFAN_PROGRAM="$<TARGET_FILE:stackfan>")
endforeach()
add_dependencies(e2e stackfan)
