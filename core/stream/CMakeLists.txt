# The library links omr_pipe alone, which keeps libzmq out of other people's programs.
add_library(omr_pipe STATIC arena.c data.c pipe.c port.c roster.c)
target_link_libraries(omr_pipe PUBLIC omr_base omr_hash omr_proto Threads::Threads)

add_library(omr_stream STATIC journal.c lane.c lane_in.c lane_out.c peer.c vigil.c wire.c)
target_link_libraries(omr_stream PUBLIC omr_blocks omr_pipe omr_keys PkgConfig::zmq)
