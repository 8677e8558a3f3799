omr_require_library(cmocka cmocka)

# omr_add_unit_test(name SOURCES ... LIBRARIES ...)
# Builds the cmocka program test_<name> and registers it as unit.<name>.
function(omr_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} PkgConfig::cmocka)
  add_test(NAME unit.${name} COMMAND test_${name})
  set_tests_properties(unit.${name} PROPERTIES LABELS unit)
endfunction()

add_subdirectory(client)
add_subdirectory(gpu)
add_subdirectory(mapping)
add_subdirectory(net)
add_subdirectory(os)
add_subdirectory(server)
add_subdirectory(util)
