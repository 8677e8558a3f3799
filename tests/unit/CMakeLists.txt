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

omr_add_unit_test(ranges SOURCES ranges_test.c LIBRARIES omr_util)
add_subdirectory(mapping)
add_subdirectory(gpu)
omr_add_unit_test(pace SOURCES pace_test.c LIBRARIES omr_net)
omr_add_unit_test(snapshot SOURCES snapshot_test.c LIBRARIES omr_server_common)
omr_add_unit_test(text SOURCES text_test.c LIBRARIES omr_util)
omr_add_unit_test(skew SOURCES skew_test.c "${PROJECT_SOURCE_DIR}/client/reporter/clock_offset.c")
foreach(module deferral/backlog session/labels)
  cmake_path(GET module FILENAME name)
  omr_add_unit_test(${name} LIBRARIES omr_util
                    SOURCES ${name}_test.c "${PROJECT_SOURCE_DIR}/client/runtime/${module}.c")
endforeach()
