add_executable(omp-remote-reporter
  call_sites.c clock_offset.c directive.c kernel_table.c main.c
  output.c report.c report_json.c summary.c timeline.c trace.c)
target_link_libraries(omp-remote-reporter PRIVATE omr_client_common omr_debug_info omr_json)
omr_install_private(omp-remote-reporter)
