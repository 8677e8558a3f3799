# What links to omr_old_glibc loads under glibc 2.28, whichever glibc it was built with.
#
# Later versions moved some functions into libc.so.6, under new symbol versions. Linking against
# empty copies of the old libraries gives references that both old and new systems satisfy.
add_library(omr_old_glibc STATIC new_functions.c)

# omr_add_link_stub(LIBRARY SOVERSION FUNCTION@VERSION...)
function(omr_add_link_stub library soversion)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${library}")
  set(code ".section .note.GNU-stack, \"\", @progbits\n.text\n")
  set(versions)
  foreach(entry IN LISTS ARGN)
    string(REGEX MATCH "(.*)@(.*)" entry "${entry}")
    string(APPEND code ".globl ${CMAKE_MATCH_1}\n.type ${CMAKE_MATCH_1}, @function\n"
                       "${CMAKE_MATCH_1}: .symver ${CMAKE_MATCH_1}, ${CMAKE_MATCH_1}@@@${CMAKE_MATCH_2}\n")
    list(APPEND versions "${CMAKE_MATCH_2} {}")
  endforeach()
  list(REMOVE_DUPLICATES versions)
  file(GENERATE OUTPUT "${stem}.s" CONTENT "${code}ret\n")
  file(GENERATE OUTPUT "${stem}.map" CONTENT "${versions};\n")

  add_library(omr_old_${library} SHARED "${stem}.s")
  set_target_properties(omr_old_${library} PROPERTIES NO_SONAME ON LINKER_LANGUAGE C)
  target_link_options(omr_old_${library} PRIVATE -nostdlib -fno-sanitize=all
    "LINKER:-soname,${library}.so.${soversion},--version-script=${stem}.map")
  target_link_libraries(omr_old_glibc INTERFACE omr_old_${library})
endfunction()

omr_add_link_stub(libdl 2
  dlclose@GLIBC_2.2.5 dlerror@GLIBC_2.2.5 dlopen@GLIBC_2.2.5 dlsym@GLIBC_2.2.5 dlinfo@GLIBC_2.3.3
  dlvsym@GLIBC_2.2.5)
omr_add_link_stub(libpthread 0
  pthread_key_create@GLIBC_2.2.5 pthread_once@GLIBC_2.2.5 pthread_setspecific@GLIBC_2.2.5
  pthread_sigmask@GLIBC_2.2.5)
