# shellcheck shell=bash
# The API reference, which Doxygen makes from the headers' comments.

: "${root:?is set by ./dev}"

# run_doxygen [SETTING...]: each SETTING, such as QUIET=NO, overrides docs/Doxyfile.
run_doxygen() {
  local header=$root/include/layerprof/support/version.hpp version
  version=$(sed -n 's/.* version = "\(.*\)";$/\1/p' -- "$header")
  [[ -n $version ]] || die "$header states no version"
  printf '%s\n' '@INCLUDE = docs/Doxyfile' "$@" |
    LAYERPROF_VERSION=$version in_root "${linters:?is set by ensure_linters}/doxygen" -
}

# Fails for a public name without a comment, and for a reference that leads nowhere.
check_docs() {
  # Doxygen finds the second kind only while it writes pages, so they go to a scratch folder.
  local scratch status=0
  scratch=$(mktemp -d)
  run_doxygen WARN_AS_ERROR=FAIL_ON_WARNINGS "OUTPUT_DIRECTORY=\"$scratch\"" || status=$?
  rm -rf -- "$scratch"
  return "$status"
}

docs() {
  ensure_linters
  # Doxygen would leave the pages of names that are gone.
  rm -rf -- "$root/build/docs"
  run_doxygen
  say "the API reference is in $root/build/docs/index.html"
}
