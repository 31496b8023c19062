# shellcheck shell=bash
# Configures and builds the CMake trees of ./dev.

: "${root:?is set by ./dev}"

# Prints how many compilers fit at once: a translation unit with LibTorch takes about 2 GB.
parallel_jobs() {
  if [[ -n ${CMAKE_BUILD_PARALLEL_LEVEL:-} ]]; then
    echo "$CMAKE_BUILD_PARALLEL_LEVEL"
    return
  fi
  local bytes file limit jobs cores
  bytes=$(($(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo) * 1024))
  # In a container /proc/meminfo describes the host.
  for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    [[ -r $file ]] || continue
    limit=$(<"$file")
    if [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)); then bytes=$limit; fi
  done
  # nproc obeys the OpenMP variables, which people set for the sake of their measurements.
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  jobs=$((bytes / 2000000000))
  echo $((jobs < 1 ? 1 : jobs < cores ? jobs : cores))
}

# configure TREE [CMAKE_ARG...]
# CMake caches the paths of the compiler and of packages, so a new environment needs a fresh start.
# While the settings stay the same, Ninja reruns CMake by itself.
configure() {
  local tree=$1
  shift
  local stamp=$tree/.dev-settings
  local settings=(
    -S "$root" -B "$tree" -G Ninja
    -DCMAKE_BUILD_TYPE=Release
    "-DCMAKE_CXX_COMPILER=$CXX"
    "-DCMAKE_PREFIX_PATH=$CONDA_PREFIX"
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    # Neither ccache nor clang-tidy can read GCC's flags for C++20 modules.
    -DCMAKE_CXX_SCAN_FOR_MODULES=OFF
    -DLAYERPROF_WERROR=ON
    "$@"
  )
  if [[ -f $tree/CMakeCache.txt && -f $tree/build.ninja && -f $stamp &&
    $(<"$stamp") == "${settings[*]}" ]]; then
    return
  fi
  say "configuring ${tree#"$root"/} (a few seconds)"
  rm -f -- "$stamp"
  # LibTorch's own package warns of a library that it does not need.
  local output
  output=$(cmake --fresh "${settings[@]}" 2>&1) || {
    echo "$output" >&2
    return 1
  }
  echo "${settings[*]}" >"$stamp"
}

configure_and_build() {
  # Absolute paths in unity sources would keep a second clone from hitting the cache.
  configure "$root/build" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_UNITY_BUILD_RELOCATABLE=ON
  say "building $1 (a few minutes the first time)"
  CMAKE_BUILD_PARALLEL_LEVEL=$(parallel_jobs) cmake --build "$root/build" --target "$@" >&2
}

# build_target TARGET [CMAKE_BUILD_ARG...]
build_target() {
  enter_build_environment
  with_lock "$root/build/.dev-lock" configure_and_build "$@"
}

# Installs Python for the tests, and sets `prefix` to its folder.
ensure_python() {
  local file=$root/tests/outside/test-environment.yml
  prefix=$(environment_prefix "$file")
  ensure_environment "$file" "$prefix" "Python (100 MB)"
}

# python_tests [PYTEST_ARG...]
python_tests() {
  local prefix
  ensure_python
  # Playwright's makers publish it only on PyPI. It drives the system's Chromium.
  "$prefix/bin/python" -c 'import playwright' 2>/dev/null ||
    "$prefix/bin/python" -m pip install --quiet --disable-pip-version-check \
      --root-user-action=ignore 'playwright>=1.48,<2'
  "$prefix/bin/python" -B -m pytest -q -rs -p no:cacheprovider "$root/tests/outside" "$@"
}
