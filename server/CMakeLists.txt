add_executable(omp-remoted
  cache/cache.c cache/segment.c cache/store.c
  broker/authorized.c broker/blocks.c broker/gate.c broker/inventory.c broker/log.c broker/main.c broker/outpost.c
  broker/serve.c broker/sessions.c broker/spawn.c)
target_link_libraries(omp-remoted PRIVATE omr_stream)
omr_install_command(omp-remoted)

add_executable(omp-remote-worker
  worker/constructs.c worker/fence.c worker/images.c worker/info.c worker/main.c worker/notes.c
  worker/queue.c worker/regions.c worker/routines.c worker/serve.c)
target_link_libraries(omp-remote-worker PRIVATE omr_mapping omr_pipe ${CMAKE_DL_LIBS})
omr_install_private(omp-remote-worker)
