# omr_identify is separate from omr_image, so that the client library needs no libelf.
add_library(omr_identify STATIC identify.c)

add_library(omr_image STATIC elf.c)
target_link_libraries(omr_image PUBLIC omr_util omr_identify PkgConfig::elf)

# Debian 13's pkg-config file for this library has relative paths, which CMake refuses.
find_library(MSGPACK_LIBRARY NAMES msgpack-c msgpackc)
if(NOT MSGPACK_LIBRARY)
  message(FATAL_ERROR "The development files of msgpack-c are missing. ${hint}")
endif()
add_library(omr_gpu_image STATIC amdgpu.c cubin.c cubin_calls.c gpu.c)
target_link_libraries(omr_gpu_image PUBLIC omr_image PRIVATE ${MSGPACK_LIBRARY})

find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.h)
if(SPIRV_INCLUDE_DIR)
  target_sources(omr_gpu_image PRIVATE spirv/image.c spirv/link.c spirv/module.c)
  target_include_directories(omr_gpu_image SYSTEM PUBLIC "${SPIRV_INCLUDE_DIR}")
  target_compile_definitions(omr_gpu_image INTERFACE OMR_READS_SPIRV)
endif()
