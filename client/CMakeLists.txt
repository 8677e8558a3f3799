add_library(omr_launcher STATIC common/launcher.c)
target_link_libraries(omr_launcher PUBLIC omr_pipe)

add_library(omr_inheritance STATIC common/inheritance.c)
target_link_libraries(omr_inheritance PUBLIC omr_base)

add_library(omr_servers STATIC common/servers.c)
target_link_libraries(omr_servers PUBLIC omr_keys)

add_subdirectory(link)
add_subdirectory(reporter)
add_subdirectory(runtime)
add_subdirectory(cluster)
add_subdirectory(cli)
add_subdirectory(doctor)
