add_library(omr_util STATIC
  array.c buffer.c error.c hash.c ranges.c source_location.c span.c text.c units.c)
target_include_directories(omr_util SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})

add_library(omr_json STATIC json.c)
target_link_libraries(omr_json PUBLIC omr_util PkgConfig::jansson)
