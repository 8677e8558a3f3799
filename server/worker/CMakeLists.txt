add_subdirectory(sandbox)

add_executable(omp-remote-worker
  loop.c main.c
  requests/construct.c requests/images.c requests/memory.c requests/open.c requests/peer_copy.c
  session/address_space.c session/allocations.c session/crash.c session/events.c
  session/host_pointers.c session/omptarget_info.c session/pending_launches.c session/profiling.c
  session/running_kernel.c session/wide_output.c session/worker.c)
# The linker exports what overrides the C library. The unwinder must not be loaded after a crash.
set_source_files_properties(session/wide_output.c PROPERTIES COMPILE_OPTIONS -fvisibility=default)
target_link_options(omp-remote-worker PRIVATE -static-libgcc)
target_link_libraries(omp-remote-worker PRIVATE omr_mapping omr_ipc omr_sandbox ${CMAKE_DL_LIBS})
omr_install_private(omp-remote-worker)
