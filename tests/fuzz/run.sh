#!/usr/bin/env bash
# Fuzzes parsers with libFuzzer, AddressSanitizer and UBSan:
#   tests/fuzz/run.sh SECONDS PARSER...
# docs/reference/caveats.md lists the parsers.
# The inputs that it finds, and those that crash, stay in build/fuzz.
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
readonly root
# shellcheck source=cmake/dev/common.sh
source "$root/cmake/dev/common.sh"
# shellcheck source=cmake/dev/environment.sh
source "$root/cmake/dev/environment.sh"
# shellcheck source=cmake/dev/build.sh
source "$root/cmake/dev/build.sh"

(($# >= 2)) || usage_error "give the seconds, and the parsers"
readonly packages=$root/tests/matrix/clang-environment.yml work=$root/build/fuzz
tools=$(environment_prefix "$packages")
ensure_environment "$packages" "$tools" "Clang"
ensure_python
readonly python=$prefix/bin/python
enter_build_environment
mkdir -p -- "$work"
cd -- "$root/tests"

# compile NAME [FLAG...]
# shellcheck disable=SC2329 # with_lock calls it.
compile() {
  local include=$CONDA_PREFIX/include
  [[ -x $work/$1 && -z $(find ../include fuzz -newer "$work/$1" -name '*pp') ]] ||
    "$tools/bin/clang++" -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
      -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all \
      -I../include -isystem "$include" -isystem "$include/torch/csrc/api/include" "fuzz/$1.cpp" \
      -o "$work/$1" -L"$CONDA_PREFIX/lib" -Wl,-rpath,"$CONDA_PREFIX/lib" -lfmt "${@:2}"
}

status=0
for parser in "${@:2}"; do
  program=plain flags=()
  case $parser in
    pt2 | package) program=$parser flags=(-ltorch_cpu -lc10) ;;
    onnx_graph)
      program=$parser
      flags=(-DONNX_ML=1 -DONNX_NAMESPACE=onnx -isystem "$CONDA_PREFIX/include/onnxruntime/core/session"
        -ltorch_cpu -lc10 -lonnx -lonnx_proto -lprotobuf -lonnxruntime
        -Xlinker --as-needed "$CONDA_PREFIX"/lib/libabsl_*.so)
      ;;
  esac
  with_lock "$work/$program.lock" compile "$program" "${flags[@]}"
  LAYERPROF_CACHE=$(cache_folder) "$python" fuzz/write_seeds.py "$parser" "$work/$parser-inputs"
  PARSER=$parser PATH=$tools/bin:$PATH ASAN_OPTIONS=detect_leaks=0 "$work/$program" \
    "-max_total_time=$1" -timeout=20 "-artifact_prefix=$work/$parser-" "$work/$parser-inputs" \
    >"$work/$parser.log" 2>&1 || status=1
  say "$parser: $(grep -E '^(Done|SUMMARY)' "$work/$parser.log")"
done
exit "$status"
