# The device runtime follows the calling conventions and entry points of one version of clang.
find_program(SPIRV_CLANG clang-22)
find_program(SPIRV_LLVM_LINK llvm-link-22)
if(NOT SPIRV_CLANG OR NOT SPIRV_LLVM_LINK)
  message(WARNING "clang-22 or llvm-22 is missing, so the SPIR-V device runtime is left out. "
                  "scripts/install-packages spirv installs them.")
  return()
endif()

set(parts)
foreach(name kernel libm loops parallel queries reductions)
  add_custom_command(
    OUTPUT ${name}.ll
    COMMAND "${SPIRV_CLANG}" --target=spirv64-intel -std=c11 -O1 -nogpulib -ffreestanding
            -fno-strict-aliasing -Wall -Wextra -Wconversion -Wno-deprecated-non-prototype
            $<$<BOOL:${OMR_WERROR}>:-Werror> "-I${PROJECT_SOURCE_DIR}"
            -S -emit-llvm
            "${CMAKE_CURRENT_SOURCE_DIR}/${name}.c" -o ${name}.ll
    COMMAND sed -E -i -f "${CMAKE_CURRENT_SOURCE_DIR}/conventions.sed" ${name}.ll
    DEPENDS ${name}.c runtime.h conventions.sed "${PROJECT_SOURCE_DIR}/core/image/spirv/runtime_abi.h"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND parts ${name}.ll)
endforeach()

set(directory "${PROJECT_BINARY_DIR}/${OMR_PRIVATE_DIR}")
add_custom_command(
  OUTPUT "${directory}/libomptarget-spirv.bc"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${directory}"
  COMMAND "${SPIRV_LLVM_LINK}" ${parts} -o "${directory}/libomptarget-spirv.bc"
  DEPENDS ${parts}
  VERBATIM)
add_custom_target(spirv-runtime ALL DEPENDS "${directory}/libomptarget-spirv.bc")
foreach(name spirv.cfg spirv_marker.h)
  configure_file(${name} "${directory}/${name}" COPYONLY)
endforeach()
install(FILES "${directory}/libomptarget-spirv.bc" spirv.cfg spirv_marker.h
        DESTINATION ${OMR_PRIVATE_DIR})
