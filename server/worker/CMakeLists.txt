add_subdirectory(sandbox)

add_executable(omp-remote-worker
  loop.c main.c
  requests/construct.c requests/images.c requests/memory.c requests/open.c requests/peer_copy.c
  session/address_space.c session/allocations.c session/events.c session/omptarget_info.c
  session/pending_launches.c session/profiling.c session/running_kernel.c session/worker.c)
target_link_libraries(omp-remote-worker PRIVATE omr_mapping omr_ipc omr_sandbox ${CMAKE_DL_LIBS})
omr_install_private(omp-remote-worker)
