# omr_identify is separate from omr_image, so that the client library needs no libelf.
add_library(omr_identify STATIC identify.c)

add_library(omr_image STATIC elf.c)
target_link_libraries(omr_image PUBLIC omr_util omr_identify PkgConfig::elf)

# Use plain flags: Debian 13's pkg-config file has relative paths, which imported targets refuse.
pkg_search_module(msgpack QUIET msgpack-c msgpack)
if(NOT msgpack_FOUND)
  message(FATAL_ERROR "The development files of msgpack-c are missing. ${hint}")
endif()
add_library(omr_gpu_image STATIC amdgpu.c cubin.c cubin_calls.c gpu.c)
target_compile_options(omr_gpu_image PRIVATE ${msgpack_CFLAGS})
target_link_libraries(omr_gpu_image PUBLIC omr_image PRIVATE ${msgpack_LDFLAGS})

find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.h)
if(SPIRV_INCLUDE_DIR)
  target_sources(omr_gpu_image PRIVATE spirv/image.c spirv/link.c spirv/module.c)
  target_include_directories(omr_gpu_image SYSTEM PUBLIC "${SPIRV_INCLUDE_DIR}")
  target_compile_definitions(omr_gpu_image INTERFACE OMR_READS_SPIRV)
endif()
