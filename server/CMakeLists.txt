add_library(omr_server_common STATIC
  common/dir_archive.c common/log.c common/peer_copy_shm.c common/policy.c common/scratch_dir.c)
target_link_libraries(omr_server_common PUBLIC omr_config omr_ipc PkgConfig::seccomp)

add_subdirectory(cache)
add_subdirectory(worker)

add_executable(omp-remoted
  cli/keys.c cli/main.c cli/sessions.c
  daemon/loop.c daemon/startup.c
  admin/control_handlers.c admin/control_socket.c admin/http.c admin/metrics.c admin/systemd.c
  broker/cache_client.c broker/device_sharing.c broker/dispatch.c broker/handshake.c
  broker/listener.c broker/options.c broker/revocation.c broker/sessions.c broker/workers.c
  broker/zap.c
  auth/authorized_keys.c auth/key_reader.c
  supervisor/denial_log.c supervisor/device_health.c supervisor/device_probe.c
  supervisor/exit_report.c supervisor/kernel_timeout.c supervisor/monitor.c supervisor/proc_usage.c
  supervisor/spawn.c supervisor/worker_process.c)
target_link_libraries(omp-remoted PRIVATE
  omr_cache omr_net omr_server_common omr_json PkgConfig::microhttpd)
omr_install_command(omp-remoted)
