add_dependencies(${program} weft-cli hello_triangle)
