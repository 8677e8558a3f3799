# The target `package` makes two Debian packages and a tarball, from three components:
#
#   client     all that a plain install holds, with the server programs that `run` starts itself
#   server     what makes those programs a service
#   bundled    the libraries that they need, and the launchers; it changes the installed client
install(DIRECTORY systemd/ DESTINATION lib/systemd/system COMPONENT server EXCLUDE_FROM_ALL)
install(FILES server.conf DESTINATION /etc/omp-remote COMPONENT server EXCLUDE_FROM_ALL)

install(CODE "include([[${CMAKE_CURRENT_SOURCE_DIR}/Bundle.cmake]])
              omr_bundle(${OMR_PRIVATE_DIR} share/doc/omp-remote/bundled)"
        COMPONENT bundled EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/Packages.cmake")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run OpenMP target regions on another machine's GPUs")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
