omr_add_backend(host backend.c call_graph.c libc_printers.c loader.c module.c openmp.c)
target_link_libraries(backend-host PRIVATE PkgConfig::ffi)
