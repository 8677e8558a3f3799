# The build tree and the installed tree have one shape, and every part finds the others relative
# to itself, so either works wherever it is moved.
set(OMR_PRIVATE_DIR lib/omp-remote)
add_compile_definitions(OMR_PRIVATE_DIR="${OMR_PRIVATE_DIR}")
# Where the tarball and the upload keep other projects' libraries. Other trees lack it.
set(OMR_BUNDLED_DIR ${OMR_PRIVATE_DIR}/bundled)
add_compile_definitions(OMR_BUNDLED_DIR="${OMR_BUNDLED_DIR}")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)

function(omr_install_in directory target)
  cmake_path(RELATIVE_PATH OMR_BUNDLED_DIR BASE_DIRECTORY ${directory} OUTPUT_VARIABLE bundled)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}"
    INSTALL_RPATH "$ORIGIN/${bundled}"
    INSTALL_RPATH_USE_LINK_PATH ON
    BUILD_WITH_INSTALL_RPATH ON)
  # Unlike DT_RUNPATH, a program's DT_RPATH also serves the libraries that its libraries need.
  target_link_options(${target} PRIVATE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--disable-new-dtags>")
  install(TARGETS ${target} DESTINATION ${directory})
endfunction()

# A command that people type.
function(omr_install_command target)
  omr_install_in(bin ${target})
endfunction()

# A helper program or module that only omp-remote itself uses.
function(omr_install_private target)
  omr_install_in(${OMR_PRIVATE_DIR} ${target})
endfunction()

install(FILES LICENSE README.md DESTINATION share/doc/omp-remote)
install(DIRECTORY docs DESTINATION share/doc/omp-remote)
install(FILES CHANGELOG.md DESTINATION share/doc/omp-remote)
