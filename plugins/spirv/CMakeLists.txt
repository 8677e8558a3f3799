add_subdirectory(device_rtl)

find_path(OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT OPENCL_INCLUDE_DIR OR NOT SPIRV_INCLUDE_DIR)
  message(WARNING "The OpenCL or SPIR-V headers are missing, so the spirv backend is left out. "
                  "scripts/install-packages spirv installs them.")
  return()
endif()

add_library(omr_spirv_rewrite STATIC
  rewrite/emit.c rewrite/kernels.c rewrite/locals.c rewrite/printf.c rewrite/rewrite.c)
target_link_libraries(omr_spirv_rewrite PUBLIC omr_gpu_image)

omr_add_backend(spirv api.c backend.c devices.c launch.c memory.c module.c sandbox.c)
target_include_directories(backend-spirv SYSTEM PRIVATE "${OPENCL_INCLUDE_DIR}")
target_link_libraries(backend-spirv PRIVATE omr_backend_common omr_spirv_rewrite)
