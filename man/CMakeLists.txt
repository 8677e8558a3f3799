# The pages are made from each command's --help and the reference's tables, and the completion asks
# --help as it goes, so neither can fall behind.
set(reference "${PROJECT_SOURCE_DIR}/docs/reference.md")
set(directory "${PROJECT_BINARY_DIR}/share/man/man1")
file(MAKE_DIRECTORY "${directory}")

foreach(command omp-remote omp-remoted)
  add_custom_command(OUTPUT "${directory}/${command}.1"
    COMMAND ./make-page "$<TARGET_FILE:${command}>" "${reference}" "${directory}/${command}.1"
    DEPENDS ${command} make-page page.awk ${command}.roff "${reference}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_custom_target(${command}-page ALL DEPENDS "${directory}/${command}.1")
  install(FILES "${directory}/${command}.1" DESTINATION share/man/man1)
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${command})
endforeach()
