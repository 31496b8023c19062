#!/usr/bin/env bash
# Builds and installs the conda package. rattler-build runs it in a copy of the source.
set -euo pipefail

# conda-forge's compiler package names its tools and its sysroot here.
read -ra settings <<<"$CMAKE_ARGS"

if [[ -n ${CCACHE_DIR:-} ]]; then
  settings+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  # Each build gets a new copy of the compiler and of every header, so their times mean nothing.
  export CCACHE_COMPILERCHECK=content CCACHE_COMPILERTYPE=gcc
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
fi

# ccache cannot read GCC's flags for C++20 modules.
cmake -S . -B build -G Ninja "${settings[@]}" -DCMAKE_BUILD_TYPE=Release \
  "-DCMAKE_INSTALL_PREFIX=$PREFIX" -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DLAYERPROF_BUILD_TESTS=OFF
cmake --build build --target layerprof_cli
cmake --install build
