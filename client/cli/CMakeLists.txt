add_executable(omp-remote
  cflags.c devices.c inspect.c inspect_images.c main.c preload.c preloadable.c private.c run.c
  servers.c)
target_link_libraries(omp-remote PRIVATE omr_cluster_options omr_gpu_image omr_image omr_launcher
                                         omr_servers omr_target PkgConfig::jansson)
list(JOIN OMR_PRELOADED_LIBRARIES "\",\"" libraries)
target_compile_definitions(omp-remote PRIVATE "OMR_PRELOADED_LIBRARIES=\"${libraries}\"")
omr_install_command(omp-remote)
