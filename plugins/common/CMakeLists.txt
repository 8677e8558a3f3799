add_library(omr_backend_common STATIC dynamic_api.c geometry.c stack_limit.c)
target_link_libraries(omr_backend_common PUBLIC omr_gpu_image omr_os ${CMAKE_DL_LIBS})
