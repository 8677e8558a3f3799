target_sources(omp-remote PRIVATE
  check_images.c check_launch.c check_local.c check_plugin.c check_servers.c compiler.c doctor.c
  run_program.c)

add_executable(omp-remote-speedtest speedtest.c)
target_link_libraries(omp-remote-speedtest PRIVATE omr_config ${CMAKE_DL_LIBS})
omr_install_private(omp-remote-speedtest)
