# The fake drivers are also loaded by plain programs under stock libomptarget, which have no sanitizer.
# So they are built without one, and take the sources that they share with the product as such.
omr_require_library(jansson jansson)

function(omr_add_fake_driver name)
  add_library(fake-${name} SHARED ${ARGN} memory.c module.c record.c system_calls.c unmodelled.c
              "${PROJECT_SOURCE_DIR}/core/util/error.c" "${PROJECT_SOURCE_DIR}/core/image/elf.c"
              "${PROJECT_SOURCE_DIR}/core/image/identify.c")
  set_target_properties(fake-${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1)
  target_compile_options(fake-${name} PRIVATE -fno-sanitize=all -Wno-unused-parameter)
  target_link_options(fake-${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(fake-${name} PRIVATE PkgConfig::elf PkgConfig::jansson)
endfunction()

set(toolchains omp-remote/toolchains)
find_path(CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include
          HINTS "$ENV{XDG_CACHE_HOME}/${toolchains}/cuda-13.0/include"
                "$ENV{HOME}/.cache/${toolchains}/cuda-13.0/include")
if(CUDA_INCLUDE_DIR)
  omr_add_fake_driver(cuda cuda_device.c cuda_stream.c)
  target_compile_definitions(fake-cuda PRIVATE FAKE_CUDA)
  target_include_directories(fake-cuda SYSTEM PUBLIC "${CUDA_INCLUDE_DIR}")
else()
  message(STATUS "cuda.h is missing, so the fake libcuda is left out. "
                 "scripts/test --all fetches it.")
endif()

if(HSA_INCLUDE_DIR)
  omr_add_fake_driver(hsa-runtime64 hsa_agent.c hsa_executable.c hsa_queue.c hsa_watch.c)
  target_include_directories(fake-hsa-runtime64 SYSTEM PUBLIC "${HSA_INCLUDE_DIR}")
endif()
