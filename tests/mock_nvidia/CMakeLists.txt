# It is preloaded into every process of a mock node, so it is built without a sanitizer.
add_library(mock-nvidia MODULE channel.c control.c engines.c interpose.c ioctl.c launch.c memory.c
                               objects.c settings.c)
target_compile_options(mock-nvidia PRIVATE -fno-sanitize=all -fvisibility=default)
target_link_options(mock-nvidia PRIVATE -fno-sanitize=all)
