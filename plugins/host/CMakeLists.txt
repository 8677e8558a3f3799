omr_add_backend(host abilities.c backend.c imports.c loader.c module.c openmp.c)
target_link_libraries(backend-host PRIVATE PkgConfig::ffi)
