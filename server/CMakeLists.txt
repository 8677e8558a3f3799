add_library(omr_policy STATIC policy.c snapshot.c workspace.c)
target_link_libraries(omr_policy PUBLIC omr_base PkgConfig::seccomp PRIVATE omr_hash)

add_subdirectory(cache)
add_subdirectory(broker)
add_subdirectory(worker)
