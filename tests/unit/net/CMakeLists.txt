omr_add_unit_test(bandwidth SOURCES bandwidth_test.c LIBRARIES omr_net)
