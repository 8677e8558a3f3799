add_library(omr_config STATIC
  command.c config_file.c endpoint.c env.c option.c table_file.c)
target_link_libraries(omr_config PUBLIC omr_os)

# Keys are a target of their own, so that only the programs that hold them link libsodium.
add_library(omr_keys STATIC keys.c)
target_link_libraries(omr_keys PUBLIC omr_config PkgConfig::sodium)
