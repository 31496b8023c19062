#!/usr/bin/env bash
# Checks the rows and the hook calls of random models, built in each way, in build/generated:
#   tests/generated/run.sh [SEED [COUNT]]
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
readonly root folder=$root/tests/generated tree=$root/build/generated
# shellcheck source=cmake/dev/common.sh
source "$root/cmake/dev/common.sh"
# shellcheck source=cmake/dev/environment.sh
source "$root/cmake/dev/environment.sh"
# shellcheck source=cmake/dev/build.sh
source "$root/cmake/dev/build.sh"

"$root/dev" build --target layerprof_compiled generated_check
clang=$(environment_prefix "$root/tests/matrix/clang-environment.yml")
ensure_environment "$root/tests/matrix/clang-environment.yml" "$clang" "the 'clang' tools"
enter_build_environment
mkdir -p -- "$tree"
cd -- "$tree"
python3 "$folder/generate.py" "${1:-1}" "${2:-10}" models.cpp

# compile NAME COMPILER FLAG...
compile() {
  local include=$CONDA_PREFIX/include
  "${@:2}" -std=c++20 -fPIC -DNDEBUG -DLAYERPROF_COMPILED "-I$root/include" "-I$folder" \
    -isystem "$include" -isystem "$include/torch/csrc/api/include" -c models.cpp -o "$1.o"
}

launcher=(python3 -B "$root/cmake/scope_layers/launch.py")
# The archives hold every component.
libraries=('-Wl,--copy-dt-needed-entries' -l{torch,torch_cpu,c10,fmt,dl,zip,sqlite3,crypto}
  -l{reproc++,onnx,onnx_proto,protobuf,onnxruntime})
status=0
# check NAME LEAST_PERCENT LINK_FLAG...
check() {
  "$CXX" "$1.o" truth.o "$root/build/tests/CMakeFiles/generated_check.dir/generated/check.cpp.o" \
    "$root"/build/liblayerprof_compiled{,_core}.a "-L$CONDA_PREFIX/lib" \
    "-Wl,-rpath,$CONDA_PREFIX/lib" -Wl,--allow-shlib-undefined "${libraries[@]}" "${@:3}" -o check
  say "$1 ${*:3}"
  ./check "$2" || status=1
}

compile truth "$CXX" -DWITH_TRUTH &
compile scopes "$CXX" -O2 -DWITH_SCOPES
wait $!
check scopes 100 -s
for level in O0 O2; do
  compile "gcc-$level" "$CXX" "-$level" &
  compile "clang-$level" "$clang/bin/clang++" "-$level"
  wait $!
  compile "gcc-$level-rewritten" "${launcher[@]}" "$CXX" "-$level" &
  compile "clang-$level-rewritten" "${launcher[@]}" "$clang/bin/clang++" "-$level"
  wait $!
  for name in "gcc-$level" "clang-$level"; do
    check "$name" 98
    check "$name" 0 -s
    check "$name-rewritten" 100
    check "$name-rewritten" 100 -s
  done
done
exit "$status"
