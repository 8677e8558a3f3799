add_subdirectory(doubles)
add_subdirectory(fuzz)
add_subdirectory(mock_nvidia)
add_subdirectory(unit)
