include(Fuzzer.cmake)

omr_add_fuzzer(images OF backend-host omp-remote
               TAKING "/(abilities|imports|loader|module|inspect_[a-z]+|preloadable)[.]c"
               FAKING dladdr1 dlclose dlerror dlopen dlsym pwrite)
omr_add_fuzzer(requests SOURCES device.c exact_arena.c AS_PROCESS
               OF omp-remote-worker LEAVING "/(fence|main)[.]c"
               FAKING close fstat mmap omr_fence_raise omr_pipe_open omr_pipe_sleep omr_plan_make
                      pread pthread_create pthread_join pwrite syscall)
omr_add_fuzzer(replies SOURCES exact_arena.c program.c AS_PROCESS
               OF omptarget-remote LEAVING "/(clocks|exits|gates|stock|symbols|trampolines)[.]"
               FAKING abort mmap omr_link_finish omr_link_start omr_pipe_sleep pthread_atfork)
