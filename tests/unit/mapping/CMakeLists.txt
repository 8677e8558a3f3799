add_library(mapping_machine STATIC fixture.c machine.c)
target_link_libraries(mapping_machine PUBLIC omr_mapping PkgConfig::cmocka)

foreach(name enter failure leave pointers)
  omr_add_unit_test(mapping_${name} SOURCES ${name}_test.c LIBRARIES mapping_machine)
endforeach()
omr_add_unit_test(mapping_table SOURCES table_test.c LIBRARIES omr_mapping)
omr_add_unit_test(mapping_nearest SOURCES nearest_test.c LIBRARIES omr_mapping)
omr_add_unit_test(mapping_property SOURCES generator.c model.c property_test.c rules.c
                  LIBRARIES mapping_machine)
