omr_add_backend(cuda api.c context.c device.c device_files.c module.c sandbox.c stream.c)
target_link_libraries(backend-cuda PRIVATE omr_gpu)
