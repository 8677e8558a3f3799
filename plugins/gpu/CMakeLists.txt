add_library(omr_gpu OBJECT backend.c kernel_memory.c launch.c module.c module_init.c pool.c queue.c staging.c)
target_link_libraries(omr_gpu PUBLIC omr_backend_common)
