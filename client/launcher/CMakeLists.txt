# The launcher runs before any bundled library is in reach, so it needs nothing but an old glibc.
add_executable(launcher main.c)
target_link_libraries(launcher PRIVATE omr_old_libdl)
target_compile_options(launcher PRIVATE -fno-sanitize=all)
target_link_options(launcher PRIVATE -fno-sanitize=all LINKER:--wrap=__libc_start_main)
set_target_properties(launcher PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${OMR_PRIVATE_DIR}" SKIP_BUILD_RPATH ON)
install(TARGETS launcher DESTINATION ${OMR_PRIVATE_DIR})
configure_file(bundle.sh "${PROJECT_BINARY_DIR}/${OMR_PRIVATE_DIR}/bundle.sh" COPYONLY)
install(PROGRAMS bundle.sh DESTINATION ${OMR_PRIVATE_DIR})
