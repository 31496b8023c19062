# shellcheck shell=bash
# The linters and formatters of ./dev. They have an environment of their own, so that building
# does not download them.

: "${root:?is set by ./dev}"

# Installs the linters and sets `linters` to the folder of their programs.
ensure_linters() {
  local file=$root/.ci/lint-environment.yml prefix
  prefix=$(environment_prefix "$file")
  ensure_environment "$file" "$prefix" "the linters (250 MB, 1 to 3 minutes)"
  linters=$prefix/bin
}

# Sorts the project's files into arrays by language, with paths relative to the root.
collect_sources() {
  cxx_files=() shell_files=() python_files=() typed_python_files=() page_files=()
  local file
  while IFS= read -r -d '' file; do
    case $file in
      *.cpp | *.hpp | *.h) cxx_files+=("$file") ;;
      *.sh | dev | .ci/run) shell_files+=("$file") ;;
      *.js | *.css) page_files+=("$file") ;;
      tests/*.py) python_files+=("$file") ;;
      *.py) python_files+=("$file") typed_python_files+=("$file") ;;
    esac
  done < <(
    cd -- "$root" &&
      find . \( -path './build*' -o -type d -name '.?*' ! -name .ci \) -prune \
        -o -type f -printf '%P\0' | sort -z
  )
}

in_root() {
  (cd -- "$root" && "$@")
}

# check TOOL ARG...: notes a failure and goes on, so that one run shows every finding.
check() {
  local name=$1
  [[ $2 == -* ]] || name+=" $2"
  say "running $name"
  in_root "$linters/$1" "${@:2}" || failed+=("$name")
}

check_with_clang_tidy() {
  local tree=$root/build/lint
  # Clang cannot read GCC's precompiled headers.
  configure "$tree" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
  # Nothing is built in this tree, so ask for the update that a build would begin with.
  cmake --build "$tree" --target build.ninja >/dev/null
  say "running clang-tidy (a minute or more for each unit that includes LibTorch)"
  "$linters/python" "$root/cmake/dev/tidy.py" --clang-tidy "$linters/clang-tidy" \
    --compiler "$CXX" --root "$root" --tree "$tree" --jobs "$(parallel_jobs)" "$@" ||
    failed+=(clang-tidy)
}

# lint [FILE...]
lint() {
  local file failed=()
  for file in "$@"; do
    [[ -f $file ]] || usage_error "cannot lint '$file': no such file"
  done
  ensure_linters
  collect_sources

  check clang-format --dry-run -Werror "${cxx_files[@]}"
  check shellcheck --external-sources "${shell_files[@]}"
  check ruff check --quiet "${python_files[@]}"
  check ruff format --quiet --diff "${python_files[@]}"
  check mypy --strict --no-error-summary --config-file .ci/mypy.ini "${typed_python_files[@]}"
  check biome check --config-path .ci/biome.json --error-on-warnings "${page_files[@]}"
  check python cmake/page/embed.py --check
  say "running doxygen"
  check_docs || failed+=(doxygen)

  if (($# > 0)); then
    set -- -- "$@"
  else
    set -- --all "${cxx_files[@]/#/"$root"/}"
  fi
  enter_build_environment
  with_lock "$root/build/lint/.dev-lock" check_with_clang_tidy "$@"

  [[ ${failed[*]} != *format* ]] || say "./dev format fixes the formatting"
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
  say "all checks passed"
}

format() {
  ensure_linters
  collect_sources
  in_root "$linters/clang-format" -i "${cxx_files[@]}"
  in_root "$linters/ruff" check --quiet --select I --fix-only "${python_files[@]}"
  in_root "$linters/ruff" format --quiet "${python_files[@]}"
  in_root "$linters/biome" format --config-path .ci/biome.json --write "${page_files[@]}"
  in_root "$linters/python" cmake/page/embed.py
}
