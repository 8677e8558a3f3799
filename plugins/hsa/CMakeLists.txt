find_path(HSA_INCLUDE_DIR hsa/hsa_ext_amd.h PATHS /opt/rocm/include)
if(NOT HSA_INCLUDE_DIR)
  message(WARNING "The HSA headers (libhsa-runtime-dev) are missing, so the hsa backend is left out")
  return()
endif()

omr_add_backend(hsa agent.c api.c context.c module.c packets.c sandbox.c)
target_include_directories(backend-hsa SYSTEM PRIVATE "${HSA_INCLUDE_DIR}")
target_link_libraries(backend-hsa PRIVATE omr_gpu)
