# shellcheck shell=bash
# The `portable`, `libcxx` and `mingw` builds of run.sh, which stand in for macOS and Windows.
# LibTorch is built for libstdc++ on Linux, so the last two compile what includes it, and run only
# the tests that do not.

: "${root:?is set by run.sh}"

# need PACKAGES TOOL...
need() {
  local tool
  for tool in "${@:2}"; do
    command -v "$tool" >/dev/null || die "$tool is missing: apt-get install $1"
  done
}

# check_headers COMPILER FLAG...
# Compiles every header that is meant for other systems, and a use of the templates.
check_headers() {
  local include=$CONDA_PREFIX/include
  "$@" -std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Werror \
    "-I$root/include" -isystem "$include" -isystem "$include/torch/csrc/api/include" \
    -fsyntax-only "$root/tests/matrix/portable_headers.cpp"
}

# build_plain PROGRAM PATTERN COMPILER FLAG...
# Builds the files of tests/cost and tests/plain whose names match, but for the tests of jobs.
build_plain() {
  local program=$1 work catch2 header file
  work=$(dirname -- "$program")/plain
  catch2=$(environment_prefix "$root/tests/matrix/catch2-environment.yml")
  ensure_environment "$root/tests/matrix/catch2-environment.yml" "$catch2" "Catch2 2"
  # Empty files hide the headers of Catch2 3.
  while read -r header; do
    mkdir -p -- "$work/$(dirname -- "$header")"
    : >"$work/$header"
  done < <(cd -- "$CONDA_PREFIX/include" && find catch2 -name '*.hpp')
  {
    printf '#define CATCH_CONFIG_MAIN\n#include "matrix/catch2_as_3.hpp"\n'
    for file in "$root"/tests/{cost,plain}/*_test.cpp; do
      [[ ! $file =~ /(executor|jobs|process)_test.cpp$ && $file =~ /($2)_test.cpp$ ]] || continue
      echo "#include \"$file\""
    done
  } >"$work/all.cpp"
  "$3" -std=c++20 -O0 -Wall -Wextra -Werror -DFMT_HEADER_ONLY "-I$work" "-I$root/include" \
    "-I$root/tests" -isystem "$catch2/include" -isystem "$CONDA_PREFIX/include" "$work/all.cpp" \
    -pthread "${@:4}" -o "$program"
}

# test_plain_here PROGRAM COMPILER FLAG...
test_plain_here() {
  build_plain "$1" '.*' "${@:2}" "$CONDA_PREFIX/lib/libzip.so" "-Wl,-rpath,$CONDA_PREFIX/lib"
  (cd -- "$root/tests" && "$1")
}

# test_libcxx FOLDER
# Clang 16 and its libc++ are about as old as Xcode 15.
test_libcxx() {
  need "clang-16 libc++-16-dev libc++abi-16-dev" clang++-16
  local compiler=(clang++-16 -stdlib=libc++ -include "$root/tests/matrix/like_macos.hpp")
  check_headers "${compiler[@]}"
  test_plain_here "$1/plain_tests" "${compiler[@]}"
}

# test_mingw FOLDER
test_mingw() {
  local mingw=x86_64-w64-mingw32-g++-posix
  need "g++-mingw-w64-x86-64-posix wine wine64" "$mingw" wine
  # Without these, LibTorch's own headers need MSVC's assert and its dllimport.
  check_headers "$mingw" -DNDEBUG -DCAFFE2_BUILD_MAIN_LIB
  # The tests of files, text and counts. This assembler takes only 10 MB of sections' names, which
  # more tests, or these without inlining, exceed.
  build_plain "$1/plain_tests.exe" 'count|input_spec|platform|typed_number|write_file' "$mingw" \
    -O1 -Wa,-mbig-obj -static
  (cd -- "$root/tests" && WINEPREFIX=$1/wine WINEDEBUG=-all wine "$1/plain_tests.exe")
}
