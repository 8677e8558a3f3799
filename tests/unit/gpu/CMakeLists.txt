omr_add_unit_test(gpu_geometry SOURCES geometry_test.c LIBRARIES omr_backend_common)

function(omr_add_gpu_memory_test backend double)
  omr_add_unit_test(${backend}_memory SOURCES memory_test.c driver_log.c LIBRARIES ${CMAKE_DL_LIBS})
  target_compile_definitions(test_${backend}_memory PRIVATE
    BACKEND_PATH="$<TARGET_FILE:backend-${backend}>" DOUBLE_PATH="$<TARGET_FILE:${double}>")
  add_dependencies(test_${backend}_memory backend-${backend} ${double})
endfunction()

if(TARGET double-cuda)
  omr_add_gpu_memory_test(cuda double-cuda)
  omr_add_unit_test(cuda_calls SOURCES cuda_calls_test.c LIBRARIES double-cuda)
endif()
if(TARGET double-hsa-runtime64)
  omr_add_gpu_memory_test(hsa double-hsa-runtime64)
endif()
if(TARGET double-cuda AND TARGET double-hsa-runtime64)
  omr_add_unit_test(doubles SOURCES doubles_test.c driver_log.c
                    LIBRARIES double-cuda double-hsa-runtime64)
endif()
