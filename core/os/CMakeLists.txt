add_library(omr_os STATIC argv.c file.c owner_process.c path.c socket.c stderr.c subprocess.c)
target_link_libraries(omr_os PUBLIC omr_util)
