add_executable(omp-remoted
  admin.c admin_sessions.c admission.c authorized.c blocks.c busy_timer.c census.c control.c desk.c
  gate.c health.c http.c inboxes.c inventory.c key_reader.c listener.c log.c loop.c main.c metrics.c
  notify.c options.c outpost.c packets.c refusals.c revocation.c serve.c sessions.c sharing.c
  spawn.c warden.c workers.c)
target_link_libraries(omp-remoted PRIVATE omr_cache omr_policy omr_stream PkgConfig::jansson
                                          PkgConfig::microhttpd)
omr_install_command(omp-remoted)
