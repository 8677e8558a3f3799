foreach(directory common link reporter runtime cluster launcher cli)
  add_subdirectory(${directory})
endforeach()
