add_executable(omp-remote-reporter
  clock_offset.c main.c output.c report.c report_json.c summary.c timeline.c trace.c)
target_link_libraries(omp-remote-reporter PRIVATE omr_client_common omr_json)
omr_install_private(omp-remote-reporter)
