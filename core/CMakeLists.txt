add_library(omr_base STATIC array.c error.c ranges.c)

add_subdirectory(image)
