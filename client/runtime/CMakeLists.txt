add_library(omptarget-remote MODULE
  backlog.c binary.c call.c children.c clocks.c construct.c copies.c directive_text.c directives.c
  exchange.c exits.c gates.c gauge.c grid.c host_memory.c inherited.c items.c labels.c memory.c
  move.c notes.c placement.c queries.c recorder.c refusals.c registration.c registry.c request.c
  returned.c section.c session.c settings.c settle.c source_file.c stock.c strides.c symbols.c
  tasks.c trampolines.S unused_run.c waits.c)
target_link_libraries(omptarget-remote PRIVATE
  omr_launcher omr_mapping omr_reasons omr_target ${CMAKE_DL_LIBS})
# Binding at load keeps the dynamic loader out of signal handlers.
target_link_options(omptarget-remote PRIVATE LINKER:-z,now,--gc-sections)
omr_install_private(omptarget-remote)
set(preloaded libomptarget-remote.so)

# A stub's file is not named after its soname, or a search for stock would find it.
foreach(version 15 16 17 18.1 19.1 20.1 21.1 22.1 23.1)
  add_library(omr-stub-${version} MODULE stub.c)
  target_link_options(omr-stub-${version} PRIVATE -nostdlib -fno-sanitize=all
    "LINKER:-soname,libomptarget.so.${version},-z,noseparate-code"
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/stub.map")
  target_compile_options(omr-stub-${version} PRIVATE -fno-sanitize=all)
  omr_install_private(omr-stub-${version})
  list(APPEND preloaded libomr-stub-${version}.so)
endforeach()

# A sanitizer's runtime must be in the program ahead of the C library.
if(OMR_SANITIZE MATCHES "address|thread")
  string(SUBSTRING "${CMAKE_MATCH_0}" 0 1 initial)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=lib${initial}san.so
                  OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND preloaded "${sanitizer_runtime}")
endif()
set(OMR_PRELOADED_LIBRARIES ${preloaded} PARENT_SCOPE)
