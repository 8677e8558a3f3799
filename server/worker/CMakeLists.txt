add_subdirectory(sandbox)

add_executable(omp-remote-worker
  constructs.c fence.c handover.c images.c info.c main.c notes.c open.c queue.c regions.c routines.c
  serve.c stopwatch.c timings.c)
target_link_libraries(omp-remote-worker PRIVATE omr_mapping omr_pipe omr_sandbox ${CMAKE_DL_LIBS})
omr_install_private(omp-remote-worker)
