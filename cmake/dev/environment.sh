# shellcheck shell=bash
# Makes and activates the conda-forge environments of ./dev.

: "${root:?is set by ./dev}"

# Prints the packages of an environment file, one a line. Every installer gets them as arguments,
# because `conda env create` cannot be told to ignore the user's channels.
package_specs() {
  awk '
    { sub(/[ \t]*(#.*)?\r?$/, "") }
    /^[^ \t-]/ { listed = ($0 == "dependencies:") }
    listed && sub(/^[ \t]*-[ \t]+/, "") { gsub(/["\047]/, ""); print }
  ' "$1"
}

cache_folder() {
  realpath -m -- "${LAYERPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/layerprof}"
}

# Prints the folder for an environment file. A changed package list gets a new folder, so
# checkouts of different versions can share the cache.
environment_prefix() {
  local hash
  hash=$(package_specs "$1" | sha256sum)
  printf '%s/%s-%s\n' "$(cache_folder)" "$(basename -- "$1" .yml)" "${hash:0:12}"
}

# Prints the first Python that has pip and is new enough for py-rattler.
find_python() {
  local python
  for python in python3 python python3.{14..10}; do
    if "$python" -c 'import sys, pip; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

# install_with_rattler PYTHON PREFIX SPEC...
# `pip --target` needs no venv module, and is allowed on an externally managed Python (PEP 668).
install_with_rattler() {
  local python=$1 prefix=$2 status=0
  shift 2
  local packages=$prefix.installer
  rm -rf -- "$packages"
  PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 "$python" -m pip install --quiet --only-binary :all: \
    --target "$packages" 'py-rattler>=0.30,<0.31' &&
    PYTHONPATH=$packages "$python" "$root/cmake/dev/create_environment.py" "$prefix" "$@" ||
    status=$?
  rm -rf -- "$packages"
  return "$status"
}

# create_environment FILE PREFIX DESCRIPTION
create_environment() {
  local file=$1 prefix=$2 description=$3 tool specs installer=()
  # Another ./dev may have done the work while this one waited for the lock.
  [[ ! -e $prefix/.complete ]] || return 0

  mapfile -t specs < <(package_specs "$file")
  ((${#specs[@]} > 0)) || die "$file lists no dependencies"
  # MKL is only for x86-64.
  [[ $(uname -m) == x86_64 ]] || specs=("${specs[@]/cpu_mkl/cpu_generic}")

  for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
      installer=("$tool" create --yes --quiet --prefix "$prefix"
        --override-channels --channel conda-forge)
      break
    fi
  done
  if ((${#installer[@]} == 0)); then
    local python
    python=$(find_python) ||
      die "no installer found: install micromamba, mamba or conda, or Python 3.10+ with pip"
    tool=py-rattler
    installer=(install_with_rattler "$python" "$prefix")
  fi

  say "installing $description with $tool, once, into $prefix"
  rm -rf -- "$prefix"
  if ! "${installer[@]}" "${specs[@]}" >"$prefix.log" 2>&1 </dev/null; then
    tail -n 30 -- "$prefix.log" >&2
    [[ $(uname -m) == x86_64 ]] || say "conda-forge may lack some of these packages for $(uname -m)." \
      "Then build with CMake and the LibTorch of PyPI's torch: see 'On Arm' in docs/building.md"
    die "$tool could not install the packages of $file; its full output is in $prefix.log"
  fi
  touch -- "$prefix/.complete"
}

# ensure_environment FILE PREFIX DESCRIPTION
ensure_environment() {
  [[ -e $2/.complete ]] || with_lock "$2.lock" create_environment "$@"
}

# Sources the scripts that packages keep in a folder. They are not written for `set -eu`.
source_package_scripts() {
  local script
  set +euo pipefail
  for script in "$1"/*.sh; do
    # shellcheck source=/dev/null
    [[ -f $script ]] && source "$script" >&2
  done
  set -euo pipefail
}

# Does what `conda activate` does, whichever installer made the environment.
activate() {
  # An environment that is already active may have exported flags for its own compiler.
  [[ -z ${CONDA_PREFIX:-} ]] || source_package_scripts "$CONDA_PREFIX/etc/conda/deactivate.d"
  export CONDA_PREFIX=$1 PATH=$1/bin:$PATH
  # The compiler packages do not set these, and the user's compiler may not match LibTorch.
  # ccache knows GCC by these names; under any other it ties precompiled headers to file times.
  export CC=$1/bin/gcc CXX=$1/bin/g++
  export CMAKE_PREFIX_PATH=$1${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  source_package_scripts "$1/etc/conda/activate.d"
}

enter_build_environment() {
  local file=$root/environment.yml prefix
  prefix=$(environment_prefix "$file")
  # conda-forge's GCC splits its own prefix into words, and then compiles nothing.
  [[ $prefix != *[[:space:]]* ]] ||
    usage_error "GCC cannot run from '$prefix': set LAYERPROF_CACHE to a path without spaces"
  ensure_environment "$file" "$prefix" "LibTorch and a compiler (500 MB, 1 to 5 minutes)"
  activate "$prefix"

  # ccache refuses precompiled headers without the first two, and skips files that CMake has only
  # just generated without the last two.
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  # Relative paths let a clone in another folder share the cache.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}
