foreach(module socket subprocess)
  omr_add_unit_test(${module} SOURCES ${module}_test.c LIBRARIES omr_os)
endforeach()
