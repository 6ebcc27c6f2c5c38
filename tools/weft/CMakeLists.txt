add_subdirectory(../client ../client)
