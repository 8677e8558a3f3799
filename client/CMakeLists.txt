foreach(directory common link symbolizer reporter runtime cluster on_node launcher cli)
  add_subdirectory(${directory})
endforeach()
