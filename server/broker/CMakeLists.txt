add_executable(omp-remoted
  authorized.c blocks.c gate.c inventory.c log.c main.c outpost.c serve.c sessions.c spawn.c)
target_link_libraries(omp-remoted PRIVATE omr_cache omr_policy omr_stream)
omr_install_command(omp-remoted)
