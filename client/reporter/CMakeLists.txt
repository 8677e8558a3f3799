add_library(omr_reasons STATIC reasons.c)

add_library(omr_skew STATIC skew.c)

add_executable(omp-remote-reporter
  json.c ledger.c main.c output.c report.c report_json.c timeline.c trace.c)
target_link_libraries(omp-remote-reporter PRIVATE
  omr_inheritance omr_pipe omr_reasons omr_skew PkgConfig::jansson)
omr_install_private(omp-remote-reporter)
