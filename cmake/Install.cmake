# What `cmake --install` and the package hold. No file names the prefix, so any prefix will do.
include(GNUInstallDirs)
set(OPEN_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# Whatever the builder's umask.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${OPEN_PERMISSIONS})
install(TARGETS stackfan)

add_custom_command(OUTPUT stackfan.1.gz
  COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:stackfan>" "-DVERSION=${PROJECT_VERSION}"
          "-DTEMPLATE=${CMAKE_SOURCE_DIR}/deploy/stackfan.1.in" "-DPAGE=${CMAKE_BINARY_DIR}/stackfan.1"
          -P "${CMAKE_CURRENT_LIST_DIR}/Manual.cmake"
  DEPENDS stackfan deploy/stackfan.1.in cmake/Manual.cmake VERBATIM)
add_custom_target(manual ALL DEPENDS stackfan.1.gz)
install(FILES "${CMAKE_BINARY_DIR}/stackfan.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

# Debian's zsh looks in a directory of its own for what packages install.
set(zsh_functions "\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh")
install(CODE "
  set(directory site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"/usr/?$\" AND EXISTS /etc/debian_version)
    set(directory vendor-completions)
  endif()
  file(INSTALL \"${CMAKE_SOURCE_DIR}/deploy/completion/_stackfan\" TYPE FILE
       DESTINATION \"${zsh_functions}/\${directory}\")")
install(FILES deploy/completion/stackfan.bash RENAME stackfan
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")

# Every service gets the same user, home and confinement.
file(READ deploy/systemd/common.conf COMMON)
string(STRIP "${COMMON}" COMMON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS deploy/systemd/common.conf)
file(GLOB units CONFIGURE_DEPENDS deploy/systemd/*.service.in deploy/systemd/*.timer)
foreach(unit IN LISTS units)
  string(REGEX REPLACE "^.*/|\\.in$" "" name "${unit}")
  configure_file("${unit}" "units/${name}" @ONLY)
  install(FILES "${CMAKE_BINARY_DIR}/units/${name}" DESTINATION lib/systemd/system)
endforeach()
install(FILES deploy/systemd/sysusers.conf RENAME stackfan.conf DESTINATION lib/sysusers.d)

# Editors name these by their path, and some systems drop the documentation's directory.
set(file_schemas schema/manifest.schema.json schema/config.schema.json)
install(FILES ${file_schemas} DESTINATION "${CMAKE_INSTALL_DATADIR}/stackfan")

install(FILES deploy/litestream/litestream.yml DESTINATION "${CMAKE_INSTALL_DATADIR}/stackfan")

# Laid out as in the source, so that the pages' links hold.
install(FILES README.md TYPE DOC)
install(FILES schema/tosca_elements.yaml ${file_schemas} DESTINATION "${CMAKE_INSTALL_DOCDIR}/schema")
install(DIRECTORY deploy docs examples TYPE DOC
        REGEX "/deploy/(completion|debian|systemd|stackfan\\.1\\.in)$" EXCLUDE
        PATTERN .terraform EXCLUDE
        PATTERN "*.sh" PERMISSIONS ${OPEN_PERMISSIONS})

# The licences of what is compiled into the program.
foreach(library preact htm)
  install(FILES "${STACKFAN_NODE_MODULES}/${library}/LICENSE" RENAME ${library}
          DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences")
endforeach()
