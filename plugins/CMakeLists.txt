function(omr_add_backend name)
  add_library(backend-${name} MODULE ${ARGN})
  set_target_properties(backend-${name} PROPERTIES PREFIX "")
  target_link_libraries(backend-${name} PRIVATE omr_base omr_image ${CMAKE_DL_LIBS})
  omr_install_private(backend-${name})
endfunction()

