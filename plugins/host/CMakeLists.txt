omr_add_backend(host
  backend.c call_graph.c kernel_memory.c libc_printers.c loader.c missing_functions.c module.c
  openmp.c teams.c teams_sharing.c)
target_link_libraries(backend-host PRIVATE PkgConfig::ffi)

add_subdirectory(device_rtl)
