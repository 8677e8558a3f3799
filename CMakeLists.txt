cmake_minimum_required(VERSION 3.21)
project(omp-remote VERSION 0.1.0 LANGUAGES C ASM)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "omp-remote runs on x86_64 Linux only")
endif()

option(BUILD_TESTING "Build the tests" ON)
include(cmake/Compiler.cmake)
include(cmake/Layout.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(plugins)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
