target_sources(omp-remote PRIVATE
  compiler.c doctor.c findings.c images.c laptop.c launch.c servers.c subprocess.c)

add_executable(omp-remote-gauge gauge.c)
target_link_libraries(omp-remote-gauge PRIVATE omr_base ${CMAKE_DL_LIBS})
omr_install_private(omp-remote-gauge)
