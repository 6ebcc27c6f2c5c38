add_dependencies(${program} weft-cli weft-bench vkd3d-proton-d3d12 hello_triangle hybrid meta_gemm)
