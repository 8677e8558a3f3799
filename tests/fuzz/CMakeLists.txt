include(Fuzzer.cmake)

omr_add_fuzzer(images OF backend-host omp-remote
               TAKING "/(call_graph|kernel_memory|libc_printers|loader|missing_functions|module|inspect_[a-z]+|preload_check)[.]c"
               FAKING dladdr1 dlclose dlerror dlinfo dlopen dlsym pwrite)
omr_add_fuzzer(requests SOURCES device.c exact_arena.c AS_PROCESS
               OF omp-remote-worker LEAVING "/(address_space|main)[.]c|sandbox"
               FAKING close fstat mmap omr_address_space_reserve omr_shm_open omr_shm_sleep omr_plan_make
                      pread pthread_create pthread_join pwrite syscall)
omr_add_fuzzer(replies SOURCES exact_arena.c program.c AS_PROCESS
               OF omptarget-remote LEAVING "/preload/|/(dynamic_loader|exit_watch)[.]c"
               FAKING abort omr_link_finish omr_link_start omr_shm_sleep pthread_atfork)
omr_add_fuzzer(stream SOURCES network.c node.c
               OF omp-remoted omp-remote-link omr_net
               TAKING "/(cache_client|dispatch|handshake|device_sharing|workers|broker/sessions)[.]c|/link/(diagnostics|protocol|server_session)[.]c|/core/"
               FAKING clock_gettime omr_arena_init omr_endpoint_resolve zmq_getsockopt zmq_msg_get
                      zmq_msg_gets zmq_msg_more zmq_msg_recv zmq_msg_send zmq_recv zmq_send)
omr_add_fuzzer(configuration SOURCES disk.c LIBRARIES omr_cluster
               OF omp-remoted omptarget-remote omr_address_book omr_config omr_keys
               TAKING "/(address_book|authorized_keys|config/keys|options|settings|table_file)[.]c"
               FAKING access omr_directory_lock omr_file_read omr_file_replace stat)
if(TARGET omr_spirv_rewrite AND TARGET spirv-runtime)
  omr_add_fuzzer(spirv LIBRARIES omr_spirv_rewrite)
  # Its seeds are built with the flags that omp-remote prints.
  add_dependencies(fuzz_spirv omp-remote spirv-runtime)
endif()
omr_add_fuzzer(mux LIBRARIES omr_cluster)
