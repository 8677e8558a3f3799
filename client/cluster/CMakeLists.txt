add_library(omr_cluster_options STATIC options.c words.c)
target_link_libraries(omr_cluster_options PUBLIC omr_base)

# The keeper runs on login hosts as they are, so it may need nothing but the C library.
add_library(omr_trunk STATIC child.c queue.c trunk.c)
target_link_libraries(omr_trunk PUBLIC omr_cluster_options)

add_executable(omp-remote-tunnel login.c parcel.c terminal.c tunnel.c)
add_executable(omp-remote-keeper handover.c job.c job_command.c keeper.c)

set(folder ${OMR_PRIVATE_DIR}/cluster)
foreach(program omp-remote-tunnel omp-remote-keeper)
  target_link_libraries(${program} PRIVATE omr_trunk)
  omr_install_in(${folder} ${program})
endforeach()
foreach(script common.sh login.sh node.sh pack.sh)
  configure_file(scripts/${script} "${PROJECT_BINARY_DIR}/${folder}/${script}" COPYONLY)
  install(PROGRAMS scripts/${script} DESTINATION ${folder})
endforeach()
