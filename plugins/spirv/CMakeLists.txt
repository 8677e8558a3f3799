add_subdirectory(runtime)

find_path(OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT OPENCL_INCLUDE_DIR OR NOT SPIRV_INCLUDE_DIR)
  message(WARNING "The OpenCL or SPIR-V headers are missing, so the spirv back end is left out. "
                  "scripts/install-packages spirv installs them.")
  return()
endif()

add_library(omr_spirv_edit STATIC edit.c edit_kernels.c edit_locals.c edit_printf.c editor.c)
target_link_libraries(omr_spirv_edit PUBLIC omr_gpu_image)

omr_add_backend(spirv api.c backend.c devices.c launch.c memory.c module.c profile.c ../gpu/library.c)
target_include_directories(backend-spirv SYSTEM PRIVATE "${OPENCL_INCLUDE_DIR}")
target_link_libraries(backend-spirv PRIVATE omr_gpu_rules omr_spirv_edit)
