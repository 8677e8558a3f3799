# This archive is linked into users' images, so it has none of this build's instrumentation.
add_library(omp-remote-device STATIC flang.c indirect_call.c)
target_compile_options(omp-remote-device PRIVATE -fno-sanitize=all)
set_target_properties(omp-remote-device PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${OMR_PRIVATE_DIR}")
install(TARGETS omp-remote-device DESTINATION ${OMR_PRIVATE_DIR})
