add_library(omr_base STATIC array.c error.c ranges.c source.c)

add_subdirectory(image)
add_subdirectory(mapping)
