add_library(omr_on_node STATIC file_transfer.c messages.c)
target_link_libraries(omr_on_node PUBLIC omr_cluster PRIVATE PkgConfig::zstd)

add_library(omr_proxy STATIC proxy/manifest.c proxy/proxy.c proxy/results.c proxy/streams.c)
target_link_libraries(omr_proxy PUBLIC omr_on_node)

add_executable(omp-remote-runner
  runner/file_store.c runner/main.c runner/program.c runner/results.c runner/streams.c)
target_link_libraries(omp-remote-runner PRIVATE omr_on_node)
omr_install_in(${OMR_PRIVATE_DIR}/cluster omp-remote-runner)
