# shellcheck shell=bash
# Builds the conda package of cmake/conda. rattler-build has an environment of its own, so that
# building does not download it.

: "${root:?is set by ./dev}"

# build_channel TOOLS WORK [RATTLER_BUILD_ARG...]
build_channel() {
  local tools=$1 work=$2 channel=$root/build/package cache index
  shift 2
  cache=$(cache_folder)
  rm -rf -- "$work"
  say "building and testing the conda package (about 15 minutes of one core the first time)"
  # Without a build id the paths are the same each time, which ccache needs.
  PATH=$tools/bin:$PATH CMAKE_BUILD_PARALLEL_LEVEL=$(parallel_jobs) \
    CCACHE_DIR=${CCACHE_DIR:-$cache/package-ccache} \
    RATTLER_CACHE_DIR=${RATTLER_CACHE_DIR:-$cache/package-downloads} \
    rattler-build build --experimental --recipe "$root/cmake/conda/recipe.yaml" \
    --channel conda-forge --output-dir "$work" --no-build-id "$@" >&2 ||
    die "rattler-build failed; what it left is in $work"
  compgen -G "$work/*/layerprof-*" >/dev/null || die "rattler-build made no package"

  rm -rf -- "$channel"
  mkdir -p -- "$channel"
  for index in "$work"/*/repodata.json; do
    cp -R -- "${index%/*}" "$channel"
  done
  rm -rf -- "$work"
  say "the channel is in $channel; docs/how-to/install.md says how to install from it"
}

# package [RATTLER_BUILD_ARG...]
package() {
  local file=$root/cmake/conda/package-environment.yml tools work
  # The work is not done in build/, because the checkout's path may have spaces.
  work=$(cache_folder)/package-build
  [[ $work != *[[:space:]]* ]] ||
    usage_error "GCC cannot run from '$work': set LAYERPROF_CACHE to a path without spaces"
  tools=$(environment_prefix "$file")
  ensure_environment "$file" "$tools" "rattler-build (30 MB)"
  with_lock "$work.lock" build_channel "$tools" "$work" "$@"
}
