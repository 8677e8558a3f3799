foreach(directory old_glibc util os config mapping image ipc net)
  add_subdirectory(${directory})
endforeach()
