omr_add_unit_test(options SOURCES options_test.c LIBRARIES omr_config)
