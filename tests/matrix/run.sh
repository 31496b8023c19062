#!/usr/bin/env bash
# Builds and tests in other ways than ./dev does, each in build/matrix/NAME:
#   tests/matrix/run.sh oldest clang-release clang-debug compiled wheel arm cuda asan tsan headers
#   tests/matrix/run.sh portable libcxx mingw
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
readonly root folder=$root/tests/matrix
# shellcheck source=cmake/dev/common.sh
source "$root/cmake/dev/common.sh"
# shellcheck source=cmake/dev/environment.sh
source "$root/cmake/dev/environment.sh"
# shellcheck source=cmake/dev/build.sh
source "$root/cmake/dev/build.sh"
# shellcheck source=tests/matrix/arm.sh
source "$folder/arm.sh"
# shellcheck source=tests/matrix/other_systems.sh
source "$folder/other_systems.sh"

# Installs NAME-environment.yml, and sets `prefix` to its folder.
install() {
  prefix=$(environment_prefix "$folder/$1-environment.yml")
  ensure_environment "$folder/$1-environment.yml" "$prefix" "the '$1' tools"
}

enter_clang() {
  install clang
  enter_build_environment
  export CXX=$prefix/bin/clang++ PATH=$PATH:$prefix/bin
  export LDFLAGS="-L$CONDA_PREFIX/lib -Wl,-rpath,$CONDA_PREFIX/lib"
}

# build SOURCE CMAKE_ARG...
build() {
  cmake -S "$1" -B "$tree" -G Ninja -DCMAKE_CXX_SCAN_FOR_MODULES=OFF \
    "${@:2}" >/dev/null
  cmake --build "$tree" --parallel "$(parallel_jobs)" --target "${targets[@]}"
}

test_core() {
  build "$folder" "$@"
  (cd -- "$root/tests" && "${emulator[@]}" "$tree/core_tests")
}

test_headers() {
  local include=$CONDA_PREFIX/include
  local compile=("$CXX" -std=c++20 -Wall -Wextra -Werror -DONNX_ML=1 -DONNX_NAMESPACE=onnx
    "-I$root/include" -isystem "$include" -isystem "$include/torch/csrc/api/include"
    -isystem "$include/onnxruntime" -isystem "$include/onnxruntime/core/session")
  local alone=(xargs -0 -n 1 -P "$(parallel_jobs)" "${compile[@]}" -fsyntax-only -x c++ /dev/null)
  # Only the top-level headers define all that they call.
  find "$root/include/layerprof" -mindepth 2 -name '*.hpp' -print0 |
    "${alone[@]}" -Wno-undefined-inline -include
  printf '%s\0' "$root"/include/layerprof/*.hpp | "${alone[@]}" -include
  # With the core compiled once, and then with the components too.
  local words macros
  for words in "" "JSON LOAD_MODEL LATENCY_LIST XLSX ONNX JOBS JOB_WORKER"; do
    read -ra macros <<<"$words"
    printf '%s\0' "$root"/include/layerprof/*.hpp |
      "${alone[@]}" -DLAYERPROF_COMPILED "${macros[@]/#/-DLAYERPROF_COMPILED_}" -include
  done

  mkdir -p -- "$tree"
  find "$root/include" -name '*.hpp' -not -name compiled.hpp -printf '#include <%P>\n' \
    >"$tree/all.cpp"
  "${compile[@]}" -fPIC -c "$tree/all.cpp" -o "$tree/all.o"
  "$CXX" -shared "$tree/all.o" "$tree/all.o" -o "$tree/twice.so"
}

run() {
  local tree=$root/build/matrix/$1 targets=(all) emulator=() prefix
  case $1 in
    oldest)
      install oldest
      activate "$prefix"
      test_core -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0
      ;;
    clang-release)
      enter_clang
      test_core -DCMAKE_BUILD_TYPE=Release
      ;;
    clang-debug)
      enter_clang
      test_core -DCMAKE_BUILD_TYPE=Debug
      ;;
    compiled)
      enter_build_environment
      # In one unit, a test that includes load_model.hpp would bring definitions to all the others.
      test_core -DCMAKE_BUILD_TYPE=Release -DLIBRARY=compiled -DFILES_A_UNIT=1
      ;;
    wheel)
      install wheel
      activate "$prefix"
      python -m pip install --quiet --root-user-action=ignore torch numpy
      test_core -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 \
        "-DCMAKE_PREFIX_PATH=$(python -c 'import torch; print(torch.utils.cmake_prefix_path)')"
      ;;
    arm)
      enter_arm
      # This LibTorch crashes on qemu's default core, and in places on one without SVE.
      emulator=(qemu-aarch64 -cpu 'max,sve256=on,sme=off' -L "$arm_root")
      test_core -DCMAKE_BUILD_TYPE=Release "${arm_flags[@]}"
      ;;
    cuda)
      # With this machine's compiler, CUDA toolkit and PyTorch. CMAKE_PREFIX_PATH leads to the rest.
      targets=(all gpu_benchmark)
      python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' ||
        usage_error "python3 has no PyTorch with a GPU"
      test_core -DCMAKE_BUILD_TYPE=Release "-DFILES_A_UNIT=$((15 / $(parallel_jobs) + 1))" \
        "-DCMAKE_PREFIX_PATH=$(python3 -c 'import torch; print(torch.utils.cmake_prefix_path)')"
      ;;
    asan)
      enter_clang
      # LibTorch is not built with the sanitizers, so half of each container's changes go unseen.
      export ASAN_OPTIONS=detect_container_overflow=0:detect_leaks=0
      # That check moves local variables off the stack, where hooks look for a layer's results.
      ASAN_OPTIONS+=:detect_stack_use_after_return=0
      targets=(plain_tests torch_debug_tests variant_tests)
      build "$root" -DCMAKE_BUILD_TYPE=None \
        "-DCMAKE_CXX_FLAGS=-fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all"
      ctest --test-dir "$tree" --output-on-failure --parallel "$(parallel_jobs)" \
        --tests-regex '^(plain|debug|variants):'
      ;;
    tsan)
      enter_clang
      # OpenMP's own synchronization is not instrumented.
      export OMP_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1
      test_core "-DTESTS=service;threads" "-DCMAKE_CXX_FLAGS=-fsanitize=thread -gline-tables-only"
      ;;
    headers)
      enter_clang
      test_headers
      ;;
    portable)
      enter_build_environment
      test_core -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS_DEBUG=-O0 -DLAYERPROF_PORTABLE"
      test_plain_here "$tree/plain_tests" "$CXX" -DLAYERPROF_PORTABLE
      ;;
    libcxx | mingw)
      enter_build_environment
      "test_$1" "$tree"
      ;;
    *)
      usage_error "unknown build '$1'"
      ;;
  esac
}

(($# > 0)) || usage_error "name a build: docs/building.md lists them"
for name in "$@"; do
  (run "$name")
  say "$name passed"
done
