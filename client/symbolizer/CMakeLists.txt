add_library(omr_debug_info STATIC debug_info.c)
target_link_libraries(omr_debug_info PUBLIC omr_util PkgConfig::dw)

add_executable(omp-remote-symbolizer main.c)
target_link_libraries(omp-remote-symbolizer PRIVATE omr_debug_info)
omr_install_private(omp-remote-symbolizer)
