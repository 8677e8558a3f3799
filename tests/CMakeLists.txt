add_subdirectory(doubles)
add_subdirectory(unit)
