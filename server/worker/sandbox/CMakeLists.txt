add_library(omr_sandbox OBJECT calls.c paths.c sandbox.c)
target_link_libraries(omr_sandbox PUBLIC omr_policy)
