# The arithmetic is apart from the rest, because it links without a driver.
add_library(omr_gpu_rules STATIC geometry.c stack.c)
target_link_libraries(omr_gpu_rules PUBLIC omr_gpu_image)

add_library(omr_gpu OBJECT backend.c launch.c library.c module.c pool.c queue.c staging.c startup.c)
target_link_libraries(omr_gpu PUBLIC omr_gpu_rules omr_target)
