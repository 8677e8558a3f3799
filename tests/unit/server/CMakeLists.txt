omr_add_unit_test(dir_archive SOURCES dir_archive_test.c LIBRARIES omr_server_common)
omr_add_unit_test(store SOURCES store_test.c LIBRARIES omr_cache)
