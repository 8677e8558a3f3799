# The build tree and the installed tree have one shape, and every part finds the others relative
# to itself, so either works wherever it is moved.
set(OMR_PRIVATE_DIR lib/omp-remote)
add_compile_definitions(OMR_PRIVATE_DIR="${OMR_PRIVATE_DIR}")

function(omr_install_in directory target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}")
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
