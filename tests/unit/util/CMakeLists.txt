omr_add_unit_test(json SOURCES json_test.c LIBRARIES omr_json)
omr_add_unit_test(ranges SOURCES ranges_test.c LIBRARIES omr_util)
omr_add_unit_test(text SOURCES text_test.c LIBRARIES omr_util)
