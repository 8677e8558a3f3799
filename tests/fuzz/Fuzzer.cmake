add_custom_target(fuzzers)

# Outside the fuzz preset nothing here is built, but the linter needs the compile commands.
add_library(fuzz_support STATIC EXCLUDE_FROM_ALL frames.c fuzz.c messages.c process.c relay.c)
target_link_libraries(fuzz_support PUBLIC omr_ipc)

# omr_add_fuzzer(NAME [SOURCES ...] [LIBRARIES ...]
#                [OF TARGET... [TAKING REGEX] [LEAVING REGEX]] [FAKING FUNCTION...] [AS_PROCESS])
#
# Builds NAME.c as build-fuzz/fuzzers/NAME. OF adds the sources and libraries of programs or
# modules, which the expressions narrow down. In those sources, each FUNCTION becomes the
# harness's fake_FUNCTION. AS_PROCESS is for a harness that uses process.h.
function(omr_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg AS_PROCESS "TAKING;LEAVING" "SOURCES;LIBRARIES;OF;FAKING")
  set(borrowed)
  foreach(target ${arg_OF})
    get_target_property(directory ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(TRANSFORM sources PREPEND "${directory}/")
    list(APPEND borrowed ${sources})
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(libraries)
      list(APPEND arg_LIBRARIES ${libraries})
    endif()
  endforeach()
  list(FILTER borrowed INCLUDE REGEX "(${arg_TAKING}.*)")
  if(arg_LEAVING)
    list(FILTER borrowed EXCLUDE REGEX "${arg_LEAVING}")
    list(FILTER arg_LIBRARIES EXCLUDE REGEX "${arg_LEAVING}")
  endif()
  list(TRANSFORM arg_FAKING REPLACE ".+" "\\0=fake_\\0")

  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.c ${arg_SOURCES})
  target_compile_definitions(fuzz_${name} PRIVATE ${arg_FAKING})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support ${arg_LIBRARIES})
  if(OMR_SANITIZE MATCHES fuzzer)
    target_sources(fuzz_${name} PRIVATE ${borrowed})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz_${name} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzzers")
    add_dependencies(fuzzers fuzz_${name})
    if(arg_AS_PROCESS)
      target_compile_options(fuzz_${name} PRIVATE --include=tests/fuzz/statics.h)
    endif()
  endif()
endfunction()
