add_library(omr_launcher STATIC common/launcher.c)
target_link_libraries(omr_launcher PUBLIC omr_pipe)

add_library(omr_servers STATIC common/servers.c)
target_link_libraries(omr_servers PUBLIC omr_keys)

add_executable(omp-remote-link link/connection.c link/main.c)
target_link_libraries(omp-remote-link PRIVATE omr_servers omr_stream)
omr_install_private(omp-remote-link)

add_subdirectory(runtime)
add_subdirectory(cli)
