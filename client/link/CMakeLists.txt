add_executable(omp-remote-link connection.c dial.c main.c news.c packets.c tally.c)
target_link_libraries(omp-remote-link PRIVATE omr_inheritance omr_servers omr_stream)
omr_install_private(omp-remote-link)
