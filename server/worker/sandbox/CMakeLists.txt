add_library(omr_sandbox STATIC denied_files.c landlock.c libraries.c sandbox.c seccomp.c)
target_link_libraries(omr_sandbox PUBLIC omr_server_common ${CMAKE_DL_LIBS})
