add_library(omr_cache STATIC cache.c purge.c segment.c store.c)
target_link_libraries(omr_cache PUBLIC omr_keys Threads::Threads)
