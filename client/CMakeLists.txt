foreach(directory common link reporter runtime cluster cli)
  add_subdirectory(${directory})
endforeach()
