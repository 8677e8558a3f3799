# Copies into the tarball the libraries that its binaries need, each with its licence.
cmake_policy(VERSION 3.21)

function(omr_install_licence library destination)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS "/usr/share/doc/${package}/copyright")
    file(INSTALL "/usr/share/doc/${package}/copyright" DESTINATION "${destination}/${package}")
  else()
    message(WARNING "The licence of ${library} was not found. Add it before you share the tarball.")
  endif()
endfunction()

function(omr_bundle binaries library_dir licence_dir)
  # The C library must match the machine's loader, and the C++ library its GPU drivers.
  file(GET_RUNTIME_DEPENDENCIES MODULES ${binaries} RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|resolv|rt|gcc_s|stdc\\+\\+)\\.so")

  # The host backend loads this one by name.
  file(GLOB libomp /usr/lib/x86_64-linux-gnu/libomp.so.5 /usr/lib64/libomp.so)
  if(NOT libomp)
    message(WARNING "libomp is missing, so the tarball's host backend will need the node's own.")
  endif()

  foreach(library IN LISTS libraries libomp)
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH "${library}" library)
    file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${library_dir}" RENAME ${soname})
    omr_install_licence("${library}" "${CMAKE_INSTALL_PREFIX}/${licence_dir}")
  endforeach()
endfunction()
