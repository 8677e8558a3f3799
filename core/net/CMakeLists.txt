add_library(omr_net STATIC
  bandwidth.c busy_poll.c compress.c dedup.c replay_buffer.c stream.c stream_recv.c stream_send.c
  transport.c zmq_socket.c)
target_link_libraries(omr_net PUBLIC omr_ipc omr_keys PkgConfig::zmq PRIVATE PkgConfig::zstd)
