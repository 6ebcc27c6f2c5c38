#!/bin/sh
# Runs a few of glmark2's scenes through Mesa's Direct3D 12 driver, on the libraries in the folder given.
set -eu
for program in glmark2 xvfb-run; do
    command -v $program >/dev/null || { echo "skipped: $program is missing (Debian: glmark2-x11 xvfb xauth)"; exit 77; }
done
set -- "$(realpath "$1")" build:use-vbo=true texture:texture-filter=mipmap shading:shading=phong \
    desktop:effect=shadow:windows=4 loop:fragment-steps=5:fragment-uniform=true:vertex-steps=5
libraries=$1
shift
output=$(LD_LIBRARY_PATH=$libraries GALLIUM_DRIVER=d3d12 xvfb-run -a -s '-screen 0 800x600x24' \
    glmark2 --validate $(printf -- '-b %s ' "$@") 2>&1) || true
echo "$output"
echo "$output" | grep -q 'GL_RENDERER: *D3D12 (weft'
[ "$(echo "$output" | grep -c 'Validation: Success')" -eq $# ]
