# Installs `bundled` over the tarball's plain installation. CPack would give it a tree of its own.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
execute_process(
  COMMAND "${CMAKE_COMMAND}" --install "${build}" --component bundled
          --prefix "${CPACK_TEMPORARY_DIRECTORY}"
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
