add_library(omr_mapping STATIC diagnostics.c entries.c plan.c pointers.c symbols.c table.c
                               transfers.c)
target_link_libraries(omr_mapping PUBLIC omr_base omr_proto)
