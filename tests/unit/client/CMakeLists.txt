# Each of these modules is part of a program or of the library, so its test compiles it again.
foreach(module reporter/clock_offset runtime/deferral/backlog runtime/session/labels)
  cmake_path(GET module FILENAME name)
  omr_add_unit_test(${name} LIBRARIES omr_util
                    SOURCES ${name}_test.c "${PROJECT_SOURCE_DIR}/client/${module}.c")
endforeach()
