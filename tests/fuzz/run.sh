#!/bin/sh
# run.sh BUILD-FOLDER SECONDS [TARGET...]: fuzzes each parser for that long. Use a build with WEFT_SANITIZE set.
# The corpus, and any input that crashes, stay in BUILD-FOLDER/fuzz.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 BUILD-FOLDER SECONDS [TARGET...]" >&2; exit 2; }
build=$1 seconds=$2
shift 2
cmake --build "$build" --target weft-fuzz test_fuzz
mkdir -p "$build/fuzz"
WEFT_FUZZ_SEEDS=$build/fuzz "$build/bin/test_fuzz" 2>"$build/fuzz/seeds.log" || { tail -n 20 "$build/fuzz/seeds.log"; exit 1; }
[ $# -gt 0 ] || set -- $(cd "$build/fuzz" && ls -d -- */ | tr -d /)
for target; do
    log=$build/fuzz/$target.log
    WEFT_FUZZ_TARGET=$target "$build/bin/weft-fuzz" -max_total_time="$seconds" -timeout=20 \
        -artifact_prefix="$build/fuzz/$target-" "$build/fuzz/$target" >"$log" 2>&1 || { tail -n 60 "$log"; exit 1; }
    echo "$target: $(tail -n 1 "$log")"
done
