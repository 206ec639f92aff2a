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

# The unit tests replay the fuzz targets' seeds, so they need no clang.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.c)
list(FILTER sources EXCLUDE REGEX "libfuzzer\\.c$")
add_library(fuzz_targets STATIC ${sources})
target_link_libraries(fuzz_targets PUBLIC cli)
target_link_libraries(unit PRIVATE fuzz_targets)
# This needs STACKFAN_FUZZ. It is defined without it too, for clang-tidy.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)

add_subdirectory(races)
add_subdirectory(simulation)
