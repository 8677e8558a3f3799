add_library(omr_ipc STATIC arena.c framer.c shm.c span_io.c startup.c)
target_link_libraries(omr_ipc PUBLIC omr_os omr_proto Threads::Threads)
