omr_add_unit_test(ring SOURCES ring_test.c LIBRARIES omr_ipc)
omr_add_unit_test(framer SOURCES framer_test.c LIBRARIES omr_ipc)
