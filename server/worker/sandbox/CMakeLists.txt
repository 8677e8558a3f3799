add_library(omr_sandbox STATIC calls.c complaints.c libraries.c paths.c sandbox.c)
target_link_libraries(omr_sandbox PUBLIC omr_policy ${CMAKE_DL_LIBS})
