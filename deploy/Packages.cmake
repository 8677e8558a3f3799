# CPack reads this once for each generator.
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_COMPONENTS_ALL client server)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The omp-remote maintainers")
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)

  string(CONCAT CPACK_DEBIAN_CLIENT_DESCRIPTION
      "The omp-remote command, its preloaded library, and the server programs that it\n"
      "starts on this machine or copies to others over ssh. It starts no service.")
  set(CPACK_DEBIAN_CLIENT_PACKAGE_SHLIBDEPS ON)
  file(GLOB CPACK_DEBIAN_CLIENT_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/debian/client/*")
  set(CPACK_DEBIAN_CLIENT_PACKAGE_RECOMMENDS "libomp5-19 | libomp-x.y, openssh-client")
  set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS "clang-19, clang-tools-19, libomp-19-dev, ocl-icd-libopencl1")

  set(CPACK_DEBIAN_SERVER_DESCRIPTION "The systemd service for a GPU node, with its user and settings.")
  set(CPACK_COMPONENT_SERVER_DEPENDS client)
  set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "init-system-helpers (>= 1.62), passwd, procps")
  file(GLOB CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/debian/server/*")
else()
  set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/Tarball.cmake")
  set(CPACK_PACKAGE_FILE_NAME "omp-remote-${CPACK_PACKAGE_VERSION}-linux-x86_64")
endif()
