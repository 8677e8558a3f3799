add_library(omr_base STATIC array.c command.c config.c endpoint.c error.c files.c listfile.c
                            option_values.c owner.c ranges.c source.c span.c text.c variables.c)

add_library(omr_keys STATIC keys.c)
target_link_libraries(omr_keys PUBLIC omr_base PkgConfig::sodium)

add_subdirectory(blocks)
add_subdirectory(image)
add_subdirectory(mapping)
add_subdirectory(stream)
