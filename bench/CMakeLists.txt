# The benchmark's instruments. programs/Makefile builds what they measure, which needs clang.
add_executable(relay relay.c)
target_link_libraries(relay PRIVATE omr_config)

add_executable(curve curve.c)
target_link_libraries(curve PRIVATE omr_config PkgConfig::zmq)
