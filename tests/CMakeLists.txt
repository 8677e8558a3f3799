add_subdirectory(fake_drivers)
add_subdirectory(fuzz)
add_subdirectory(mock_nvidia)
add_subdirectory(unit)
