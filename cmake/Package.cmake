# The Debian package, which `cpack` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Stackfan <root@localhost>" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "roll OpenTofu templates out across cloud accounts and regions")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
Stackfan deploys one OpenTofu or Terraform template to every account and region
of an organization, within a failure tolerance, and keeps it there. It is a
command-line program, and a server for the API of Huawei Cloud's Resource
Formation Service.

To run templates it needs OpenTofu or Terraform, and for policy hooks Open
Policy Agent. Install them separately.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_STRIP_FILES ON)

# dpkg-shlibdeps finds the libraries, and their versions as far as symbols tell. They do not tell
# of the options that need this libcurl, nor of the schema cache's front, which is compiled in.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  "libcurl4 (>= 7.86)" libnghttp2-14 bubblewrap ca-certificates tzdata
  "systemd-standalone-sysusers | systemd | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS slirp4netns)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "tofu | terraform, git, opa, litestream, bash-completion")

set(scripts postinst prerm postrm)
list(TRANSFORM scripts PREPEND "${CMAKE_SOURCE_DIR}/deploy/debian/"
     OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
