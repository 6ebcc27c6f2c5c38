add_subdirectory(../client ../client)
add_subdirectory(../scene ../scene)
