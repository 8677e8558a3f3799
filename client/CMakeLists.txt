foreach(directory common link symbolizer reporter runtime cluster launcher cli)
  add_subdirectory(${directory})
endforeach()
