add_library(omr_cluster STATIC child_process.c mux.c options.c resumable.c)
target_link_libraries(omr_cluster PUBLIC omr_config)

add_executable(omp-remote-tunnel tunnel/main.c tunnel/ssh.c tunnel/terminal.c)
target_link_libraries(omp-remote-tunnel PRIVATE omr_tunnel_status)
add_executable(omp-remote-login-agent
  agent/job.c agent/job_command.c agent/main.c agent/on_node.c agent/reattach.c agent/routes.c
  agent/srun_forward.c)
target_link_libraries(omp-remote-login-agent PRIVATE omr_keys)

set(directory ${OMR_PRIVATE_DIR}/cluster)
foreach(program omp-remote-tunnel omp-remote-login-agent)
  target_link_libraries(${program} PRIVATE omr_cluster)
  omr_install_in(${directory} ${program})
endforeach()
foreach(script common.sh login.sh node.sh pack.sh)
  configure_file(scripts/${script} "${PROJECT_BINARY_DIR}/${directory}/${script}" COPYONLY)
  install(PROGRAMS scripts/${script} DESTINATION ${directory})
endforeach()
