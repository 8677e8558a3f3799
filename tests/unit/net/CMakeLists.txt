omr_add_unit_test(bandwidth SOURCES bandwidth_test.c LIBRARIES omr_net)
omr_add_unit_test(replay_buffer SOURCES replay_buffer_test.c LIBRARIES omr_net)
omr_add_unit_test(stream SOURCES stream_test.c LIBRARIES omr_net)
