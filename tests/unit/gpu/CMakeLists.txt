omr_add_unit_test(gpu_geometry SOURCES geometry_test.c LIBRARIES omr_backend_common)

function(omr_add_gpu_memory_test backend driver)
  omr_add_unit_test(${backend}_memory SOURCES memory_test.c driver_log.c LIBRARIES ${CMAKE_DL_LIBS})
  target_compile_definitions(test_${backend}_memory PRIVATE
    BACKEND_PATH="$<TARGET_FILE:backend-${backend}>" FAKE_DRIVER_PATH="$<TARGET_FILE:${driver}>")
  add_dependencies(test_${backend}_memory backend-${backend} ${driver})
endfunction()

if(TARGET fake-cuda)
  omr_add_gpu_memory_test(cuda fake-cuda)
  omr_add_unit_test(cuda_symbols SOURCES cuda_symbols_test.c LIBRARIES fake-cuda)
endif()
if(TARGET fake-hsa-runtime64)
  omr_add_gpu_memory_test(hsa fake-hsa-runtime64)
endif()
if(TARGET fake-cuda AND TARGET fake-hsa-runtime64)
  omr_add_unit_test(fake_drivers SOURCES fake_drivers_test.c driver_log.c
                    LIBRARIES fake-cuda fake-hsa-runtime64)
endif()

# These need cuda.h, which only `scripts/test --all` installs.
foreach(name cuda_memory cuda_symbols fake_drivers)
  if(TEST unit.${name})
    set_property(TEST unit.${name} APPEND PROPERTY LABELS toolchains)
  endif()
endforeach()
