add_library(omr_image STATIC elf.c)
target_link_libraries(omr_image PUBLIC omr_base PkgConfig::elf)
