include(Fuzzer.cmake)

omr_add_fuzzer(images OF backend-host omp-remote
               TAKING "/(abilities|imports|loader|module|inspect_[a-z]+|preloadable)[.]c"
               FAKING dladdr1 dlclose dlerror dlopen dlsym pwrite)
