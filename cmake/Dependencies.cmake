set(hint "On Debian, scripts/install-packages installs what the build needs.")

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Further arguments are other names that the module may have.
function(omr_require_library name module)
  pkg_search_module(${name} QUIET IMPORTED_TARGET GLOBAL ${module} ${ARGN})
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "The development files of ${module} are missing. ${hint}")
  endif()
endfunction()

omr_require_library(dw libdw)
omr_require_library(elf libelf)
omr_require_library(ffi libffi)
omr_require_library(jansson jansson)
omr_require_library(microhttpd libmicrohttpd)
omr_require_library(protobuf libprotobuf-c)
omr_require_library(seccomp libseccomp)
omr_require_library(sodium libsodium)
omr_require_library(xxhash libxxhash)
omr_require_library(zmq libzmq)
omr_require_library(zstd libzstd)
# Only for the macros in <bsd/sys/tree.h>: nothing links to it.
omr_require_library(bsd libbsd)

find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  message(FATAL_ERROR "protoc-c is missing. ${hint}")
endif()
