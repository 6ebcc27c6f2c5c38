#!/usr/bin/env bash
# on_gpu.sh BIN PROGRAM: runs a test program on the CUDA adapter. Exits with 77, a skip, where there is none.
export WEFT_ADAPTER=cuda
"$1/weft" info >/dev/null || { echo "skipped: this machine has no CUDA adapter"; exit 77; }
exec "$1/$2"
