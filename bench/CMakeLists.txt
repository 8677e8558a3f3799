# The benchmark's instruments. programs/Makefile builds what they measure, which needs clang.
add_executable(relay relay.c)
target_link_libraries(relay PRIVATE omr_config)

add_executable(curve curve.c)
target_link_libraries(curve PRIVATE omr_config PkgConfig::zmq)

configure_file(peer.sh peer.sh COPYONLY)

add_executable(cuda_launch cuda_launch.c)
target_link_libraries(cuda_launch PRIVATE omr_os ${CMAKE_DL_LIBS})

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(opencl opencl.c)
  # programs/noise.h checks with assertions, and has OpenMP directives.
  target_compile_options(opencl PRIVATE -UNDEBUG -Wno-unknown-pragmas)
  target_link_libraries(opencl PRIVATE omr_util OpenCL::OpenCL)
endif()
