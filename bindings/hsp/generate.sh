#!/usr/bin/env bash
# Prints HSP's #usecom and #comfunc definitions, from the vtables in Microsoft's headers.
#   generate.sh var > d3d12.as             a pointer to data takes a variable
#   generate.sh sptr > d3d12_pointers.as   it takes an address
set -euo pipefail
[[ ${1-} == var || ${1-} == sptr ]] || { echo "Usage: $0 var|sptr" >&2; exit 1; }
headers=$(pkg-config --variable=includedir DirectX-Headers)/directx

# Each comes after its base, and gets only the methods that it adds.
interfaces='ID3D10Blob ID3D12Object ID3D12DeviceChild ID3D12Pageable ID3D12RootSignature ID3D12Heap ID3D12Resource
    ID3D12CommandAllocator ID3D12Fence ID3D12PipelineState ID3D12DescriptorHeap ID3D12QueryHeap ID3D12CommandSignature
    ID3D12CommandList ID3D12GraphicsCommandList ID3D12GraphicsCommandList1 ID3D12GraphicsCommandList2
    ID3D12GraphicsCommandList3 ID3D12GraphicsCommandList4 ID3D12CommandQueue ID3D12Device ID3D12Device1 ID3D12Device2
    ID3D12Device3 ID3D12Device4 ID3D12Device5 ID3D12StateObject ID3D12StateObjectProperties ID3D12MetaCommand'

cat <<'END'
; Direct3D 12 for HSP. generate.sh makes this file from Microsoft's DirectX-Headers (MIT licence).
; The numbers are vtable slots. A method that returns a struct takes the place for it first.
#ifndef D3D12_DEFINITIONS
#define global D3D12_DEFINITIONS
END
cat "$headers/d3dcommon.h" "$headers/d3d12.h" | tr -d '\r' |
    awk -v pointer="$1" -v interfaces="$interfaces" -f "$(dirname "$0")/generate.awk"
echo '#endif'
