add_executable(omp-remote
  cflags.c devices.c inspect.c inspect_images.c main.c preload.c preload_check.c run.c
  run_debug.c run_on_node.c servers.c)
target_link_libraries(omp-remote PRIVATE
  omr_address_book omr_client_common omr_cluster omr_gpu_image omr_json omr_proxy)
list(JOIN OMR_PRELOADED_LIBRARIES "\",\"" libraries)
target_compile_definitions(omp-remote PRIVATE "OMR_PRELOADED_LIBRARIES=\"${libraries}\"")
omr_install_command(omp-remote)

foreach(file device.cfg link.cfg omp-remote.gdb valgrind.supp)
  configure_file(${file} "${PROJECT_BINARY_DIR}/${OMR_PRIVATE_DIR}/${file}" COPYONLY)
  install(FILES ${file} DESTINATION ${OMR_PRIVATE_DIR})
endforeach()

add_subdirectory(doctor)
