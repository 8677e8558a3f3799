add_executable(omp-remote-link connect.c diagnostics.c main.c protocol.c server_session.c)
target_link_libraries(omp-remote-link PRIVATE omr_address_book omr_client_common omr_net
                                              omr_tunnel_status)
omr_install_private(omp-remote-link)
