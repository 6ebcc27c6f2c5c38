#!/usr/bin/env bash
# Compiles HLSL to the DXIL that is committed beside it, so that building weft needs no shader compiler.
#   tools/shaders.sh [FILE...]   compile those files, or every stale one, with $DXC (default: dxc)
#   tools/shaders.sh --check     fail if any is stale
# Comment lines in NAME.hlsl say how:
#   // dxc: -T cs_6_0 -E main                 gives NAME.dxil
#   // dxc: wide -T cs_6_0 -E main -D WIDE    gives NAME.wide.dxil
# Each folder's shaders.sum has one hash for each shader, over its source, what it includes, and its DXIL.
set -euo pipefail
export LC_ALL=C

# Prints the output file and the options of each variant.
variants() {
    sed -nE "s|^// dxc: +(-.*)|${1%.hlsl}.dxil \1|p; s|^// dxc: +([^- ]+) +(.*)|${1%.hlsl}.\1.dxil \2|p" "$1"
}

text_with_includes() {
    cat "$1"
    sed -nE 's/^ *# *include +"(.*)".*/\1/p' "$1" | while read -r included; do
        text_with_includes "$(dirname "$1")/$included"
    done
}

sum_line() {
    { text_with_includes "$1"; variants "$1" | cut -d' ' -f1 | xargs -r cat 2>&1 || true; } | sha256sum | sed "s|-|$1|"
}

is_current() (
    cd "$(dirname "$1")"
    grep -qsxF "$(sum_line "${1##*/}")" shaders.sum
)

compile() (
    cd "$(dirname "$1")"
    local name=${1##*/} options hash listed
    [[ $(variants "$name") ]] || { echo "$1 has no '// dxc: OPTIONS' line" >&2; exit 1; }
    while read -ra options; do
        "${DXC:-dxc}" "${options[@]:1}" "$name" -Fo "${options[0]}" </dev/null
    done < <(variants "$name")
    touch shaders.sum
    {
        while read -r hash listed; do
            [[ $listed == "$name" || ! -f $listed ]] || echo "$hash  $listed"
        done <shaders.sum
        sum_line "$name"
    } | sort -k2 -o shaders.sum
)

stale_files() {
    cd "$(dirname "$0")/.."
    find "$PWD"/{bench,bindings,examples,src,tests,tools} -name '*.hlsl' 2>/dev/null | sort | while read -r file; do
        is_current "$file" || echo "$file"
    done || true
}

if [[ $# -gt 0 && $1 != --check ]]; then
    files=("$@")
else
    mapfile -t files < <(stale_files)
fi
for file in "${files[@]}"; do
    if [[ ${1-} == --check ]]; then
        echo "$file has changed since it was compiled: run tools/shaders.sh" >&2
    else
        compile "$file"
    fi
done
[[ ${1-} != --check || ${#files[@]} == 0 ]]
