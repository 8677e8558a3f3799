add_library(omr_mapping STATIC
  declare.c diagnostics.c operations.c plan.c pointers.c refcount.c table.c transfers.c)
target_link_libraries(omr_mapping PUBLIC omr_util)
