add_subdirectory(doubles)
add_subdirectory(fuzz)
add_subdirectory(unit)
