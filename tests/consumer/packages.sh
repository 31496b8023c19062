#!/usr/bin/env bash
# Makes the packages and uses them from outside: tests/consumer/packages.sh [conda] [conan]
# It needs micromamba, mamba or conda, and about twenty minutes of one core.
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
work=$(mktemp -d)
version=$(sed -n 's/.* version = "\(.*\)";/\1/p' "$root/include/layerprof/support/version.hpp")
readonly root work version
trap 'rm -rf -- "$work"' EXIT

# shellcheck source=cmake/dev/common.sh
source "$root/cmake/dev/common.sh"
# shellcheck source=cmake/dev/environment.sh
source "$root/cmake/dev/environment.sh"
# shellcheck source=cmake/dev/build.sh
source "$root/cmake/dev/build.sh"

# build_consumer TREE CMAKE_ARG...
build_consumer() {
  mkdir -p -- "$work/project"
  cp -- "$root/tests/consumer/CMakeLists.txt" "$root/examples/quick_start.cpp" "$work/project"
  cmake -S "$work/project" -B "$1" -G Ninja -DWAY=package -DCMAKE_CXX_SCAN_FOR_MODULES=OFF "${@:2}"
  cmake --build "$1" --parallel "$(parallel_jobs)"
  "$1/app" | grep "Compute: 483,328 MACs"
}

try_conda() {
  local installer prefix=$work/environment program
  installer=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $installer ]] || die "this needs micromamba, mamba or conda"
  local options=(--yes --quiet --prefix "$prefix" --override-channels
    --channel "$work/channel" --channel conda-forge)

  "$root/dev" package
  [[ ! -e $(cache_folder)/package-build ]] || die "the build's own environment is still there"
  # The checkout's path may have spaces, which micromamba refuses in a channel.
  cp -R -- "$root/build/package" "$work/channel"

  echo "In a new environment, the command needs nothing outside it but glibc"
  "$installer" create "${options[@]}" "layerprof=$version" "libtorch=*=cpu*"
  local bare=(env -i "HOME=$work" "PATH=$prefix/bin:/usr/bin:/bin")
  for program in layerprof layerprof-runner; do
    "${bare[@]}" ldd "$prefix/bin/$program" >"$work/libraries"
    if grep -F '=>' "$work/libraries" | grep -vF "=> $prefix/" |
      grep -vE '^\s*lib(c|m|dl|rt|pthread|util)\.so'; then
      die "$program does not find those libraries in its environment"
    fi
  done
  "${bare[@]}" "$root/tests/consumer/use_command.sh" "$version"
  "${bare[@]}" layerprof profile --steps 2 \
    "$root"/tests/compatibility/samples/store/models/*/stored-model.onnx | grep "^Compute:"

  echo "With a compiler added, find_package needs no hint"
  "$installer" install "${options[@]}" "cxx-compiler>=2" cmake ninja
  activate "$prefix"
  unset CMAKE_PREFIX_PATH
  build_consumer "$work/by-conda"
  grep -F "layerprof_DIR:PATH=$prefix/" "$work/by-conda/CMakeCache.txt"
}

try_conan() {
  local file=$root/tests/consumer/conan-environment.yml tools tree=$work/by-conan
  tools=$(environment_prefix "$file")
  ensure_environment "$file" "$tools" Conan
  enter_build_environment
  export CONAN_HOME=$work/conan
  # Conan writes presets beside a CMakeLists.txt in the current folder.
  cd -- "$work"
  local conan=$tools/bin/conan
  local options=(--no-remote -s compiler.cppstd=20 -s build_type=Debug
    -c tools.cmake.cmaketoolchain:generator=Ninja -c "tools.build:jobs=$(parallel_jobs)")

  "$conan" profile detect
  "$conan" create "$root/tests/consumer/conan_fmt" "${options[@]}"
  "$conan" create "$root/cmake/conan" "${options[@]}" \
    -c "tools.cmake.cmake_layout:test_folder=$work/test_package"

  echo "With Conan's fmt and a LibTorch of one's own, compiled once and with scopes"
  "$conan" install "--requires=layerprof/$version" "${options[@]}" -g CMakeDeps -g CMakeToolchain \
    --output-folder "$tree"
  build_consumer "$tree" --toolchain "$tree/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_FLAGS_DEBUG=-O0 "-DCMAKE_PREFIX_PATH=$CONDA_PREFIX" '-DCOMPONENTS=compiled;json' \
    -DSCOPED=ON
  grep -F "layerprof_DIR:PATH=$CONAN_HOME/" "$tree/CMakeCache.txt"
  grep -Fx "fmt_DIR:PATH=$tree" "$tree/CMakeCache.txt"
}

(($# > 0)) || set -- conda conan
for name in "$@"; do
  [[ $name =~ ^(conda|conan)$ ]] || usage_error "unknown package '$name'; choose conda or conan"
done
for name in "$@"; do
  # Each activates an environment of its own.
  ("try_$name")
  echo "The $name package works"
done
