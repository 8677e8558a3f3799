set(generated "${PROJECT_BINARY_DIR}/generated")
set(sources)
foreach(name device session)
  set(stem "${generated}/proto/${name}.pb-c")
  add_custom_command(
    OUTPUT "${stem}.c" "${stem}.h"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${generated}"
    COMMAND "${PROTOC_C}" "--c_out=${generated}" "proto/${name}.proto"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    DEPENDS ${name}.proto
    VERBATIM)
  list(APPEND sources "${stem}.c" "${stem}.h")
endforeach()

add_library(omr_proto STATIC ${sources})
target_include_directories(omr_proto SYSTEM PUBLIC "${generated}")
target_link_libraries(omr_proto PUBLIC PkgConfig::protobuf)
