add_executable(omp-remote-link connection.c main.c)
target_link_libraries(omp-remote-link PRIVATE omr_servers omr_stream)
omr_install_private(omp-remote-link)
