option(OMR_WERROR "Treat warnings as errors" OFF)
set(OMR_SANITIZE "" CACHE STRING "The value of -fsanitize=, if any")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories("${PROJECT_SOURCE_DIR}")
add_compile_definitions(_GNU_SOURCE OMR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -fstack-protector-strong)
# Messages are cut to fit their buffers on purpose.
add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
# --no-undefined turns a dependency that the layout forbids into a link error.
add_link_options(LINKER:--as-needed,--no-undefined,-z,relro,-z,noexecstack)

if(OMR_WERROR)
  add_compile_options(-Werror)
endif()
if(OMR_SANITIZE)
  add_compile_options(-fsanitize=${OMR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${OMR_SANITIZE})
endif()
