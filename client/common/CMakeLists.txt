add_library(omr_client_common STATIC helper_init.c link_client.c remedy.c wait_reason.c)
target_link_libraries(omr_client_common PUBLIC omr_config omr_ipc)

add_library(omr_tunnel_status STATIC tunnel_status.c)
target_link_libraries(omr_tunnel_status PUBLIC omr_util Threads::Threads)

add_library(omr_address_book STATIC address_book.c)
target_link_libraries(omr_address_book PUBLIC omr_keys)
