# shellcheck shell=bash
# Messages and locks for ./dev. Messages go to standard error, so that results can be piped.

say() {
  printf 'dev: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 1
}

usage_error() {
  say "$@"
  exit 2
}

# with_lock FILE COMMAND...: runs COMMAND while no other ./dev holds FILE.
# The kernel releases the lock when its holder dies, so it cannot go stale.
with_lock() {
  local file=$1
  shift
  command -v flock >/dev/null ||
    die "flock is missing: install util-linux, or build with CMake and your own LibTorch"
  mkdir -p -- "${file%/*}"
  {
    if ! flock -n 9; then
      say "waiting for another ./dev, which holds $file"
      flock 9
    fi
    "$@"
  } 9>"$file"
}
