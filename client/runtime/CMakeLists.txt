# Each directory may use only those on later lines:
#   preload
#   api
#   session
#   settings
#   deferral, stats
#   debug
#   abi
add_library(omptarget-remote MODULE
  preload/dispatch.c preload/libc_clock.c preload/libc_deadline.c preload/libc_exit.c
  preload/libc_spawn.c preload/passthrough.c preload/trampolines.S
  api/alloc.c api/device_info.c api/memcpy.c api/memcpy_async.c api/register.c api/target.c
  api/unsupported.c
  session/call.c session/construct.c session/copy.c session/device_images.c session/estimate.c
  session/events.c session/exit_watch.c session/fatal.c session/forked_child.c session/host_memory.c
  session/labels.c session/registry.c session/request.c session/session.c
  session/sync.c session/wait.c
  settings/device_variables.c settings/settings.c
  deferral/backlog.c deferral/clock_lead.c deferral/kernel_times.c deferral/request_effects.c
  deferral/returned.c deferral/spares.c
  stats/downloads.c stats/progress_meter.c stats/reporter_client.c stats/stats.c stats/unused_run.c
  debug/call_site.c debug/crash_report.c debug/debugger.c debug/device_pointers.c debug/ompt.c
  debug/symbolize.c
  abi/binary_descriptor.c abi/directive_text.c abi/dynamic_loader.c abi/map_args.c
  abi/section_parser.c abi/source_file.c abi/strides.c abi/subarray.c)
target_link_libraries(omptarget-remote PRIVATE
  omr_client_common omr_identify omr_mapping omr_old_glibc)
# Binding at load keeps the dynamic loader out of signal handlers. The soname lets a preloaded copy
# stand for one that is linked in. Exit handlers remain, so the library is never unloaded.
target_link_options(omptarget-remote PRIVATE
  LINKER:-z,now,--gc-sections,-z,nodelete,-soname,libomptarget-remote.so)
omr_install_private(omptarget-remote)
set(preloaded libomptarget-remote.so)

# Each stub is preloaded under its own name, and lies in the drop-in directory under its soname.
set(drop_in ${OMR_PRIVATE_DIR}/drop-in)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${drop_in}")
# AMD's compilers, like LLVM's snapshots, have the names that end in "git".
foreach(version 15 16 17 18.1 19.1 20.1 21.1 22.1 23.1 18git 18.0git 19.0git 20.0git 21.0git 22.0git
                23.0git)
  set(stub omr-stub-${version})
  add_library(${stub} MODULE preload/stub.S)
  target_link_options(${stub} PRIVATE -nostdlib -fno-sanitize=all
    "LINKER:-soname,libomptarget.so.${version},--filter,libomptarget-remote.so,-z,noseparate-code"
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/stub.map")
  omr_install_private(${stub})
  set_target_properties(${stub} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/.." LINKER_LANGUAGE C)
  file(CREATE_LINK ../lib${stub}.so "${PROJECT_BINARY_DIR}/${drop_in}/libomptarget.so.${version}"
       SYMBOLIC)
  list(APPEND preloaded lib${stub}.so)
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/${drop_in}" DESTINATION ${OMR_PRIVATE_DIR})

# A sanitizer's runtime must be in the program ahead of the C library.
if(OMR_SANITIZE MATCHES "address|thread")
  string(SUBSTRING "${CMAKE_MATCH_0}" 0 1 initial)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=lib${initial}san.so
                  OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND preloaded "${sanitizer_runtime}")
endif()
set(OMR_PRELOADED_LIBRARIES ${preloaded} PARENT_SCOPE)
