add_library(omr_hash STATIC hash.c)
target_include_directories(omr_hash SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})

add_library(omr_blocks STATIC offers.c pace.c squeeze.c)
target_link_libraries(omr_blocks PUBLIC omr_base omr_hash PRIVATE PkgConfig::zstd)
