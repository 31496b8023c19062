#!/usr/bin/env bash
# Uses layerprof from outside: ./dev build && ./dev exec tests/consumer/run.sh
# FetchContent gets the last commit. It takes about fifteen minutes.
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
work=$(mktemp -d)
readonly root work
trap 'rm -rf -- "$work"' EXIT

cpack --config "$root/build/CPackConfig.cmake" -B "$work" >/dev/null
mkdir -- "$work/installed here" "$work/project"
tar -xzf "$work"/layerprof-*.tar.gz --strip-components=1 -C "$work/installed here"
cp -- "$root"/tests/consumer/{CMakeLists.txt,open_model.cpp,every_component.cpp} \
  "$root/examples/quick_start.cpp" "$work/project"

echo "The installed command runs a job"
env -i LAYERPROF_HOME="$work/store" "$work/installed here/bin/layerprof" job submit zoo:mlp \
  --steps 2 --wait >/dev/null

# configure TREE CMAKE_ARG...
configure() {
  cmake -S "$work/project" -B "$work/$1" -G Ninja "-DSOURCE=$root" \
    "-DCOMMIT=$(git -C "$root" rev-parse HEAD)" "-DCMAKE_PREFIX_PATH=$work/installed here" \
    -DCMAKE_CXX_SCAN_FOR_MODULES=OFF "${@:2}"
}

echo "Components are found by name"
configure components -DWAY=package '-DCOMPONENTS=json;xlsx;onnx;jobs;catch2' >/dev/null
configure misspelt -DWAY=package -DCOMPONENTS=jsno >"$work/log" 2>&1 || true
grep -q "no component 'jsno'" "$work/log"

echo "With every component compiled once"
configure compiled -DWAY=package '-DCOMPONENTS=compiled;json;xlsx;onnx;jobs;catch2' >/dev/null
ninja -C "$work/compiled" -t commands layerprof_compiled_core >"$work/log"
grep -q ASKED_FOR_BY_TORCH "$work/log"
cmake --build "$work/compiled" --parallel 2
"$work/compiled/app" | grep "Compute: 483,328 MACs"
(cd -- "$work/compiled" && ./every_component)

echo "Without FlatBuffers, only a .tflite file is refused"
mkdir -p -- "$work/empty/flatbuffers"
touch -- "$work"/empty/flatbuffers/{base,flatbuffers}.h
configure bare -DWAY=package -DCOMPONENTS=json "-DHEADERS_FIRST=$work/empty" >/dev/null
cmake --build "$work/bare" --target open_model
"$work/bare/open_model" "$root/tests/fixtures/resnet18_hollow.pt" | grep "^Loaded"
"$work/bare/open_model" "$root/tests/fixtures/cnn.tflite" | grep "built without FlatBuffers"

hidden=()
for package in nlohmann_json libzip ONNX onnxruntime SQLite3 OpenSSL reproc++ Catch2 CLI11; do
  hidden+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
done
for way in package fetch subdirectory; do
  echo "By $way, with only LibTorch and fmt"
  configure "$way" "-DWAY=$way" "${hidden[@]}" >/dev/null
  cmake --build "$work/$way"
  "$work/$way/app" | grep "Compute: 483,328 MACs"
done
