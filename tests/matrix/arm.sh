# shellcheck shell=bash
# What the `arm` build of run.sh needs: libraries for Linux aarch64, unpacked into the cache.

: "${root:?is set by run.sh}"

# Debian 13 is the first to have Catch2 3, whose library needs that release's libc and libstdc++.
readonly arm_release=trixie arm_torch=torch==2.10.0
readonly arm_packages=(libcatch2-dev libfmt-dev libfmt10 nlohmann-json3-dev libflatbuffers-dev
  libc6 libc6-dev linux-libc-dev libstdc++6 libgcc-s1 zlib1g)

# unpack_debian_packages FOLDER
# apt gets lists of its own, from this machine's mirror, so it needs no root and changes nothing.
unpack_debian_packages() {
  local state=$1/apt mirror package
  # shellcheck disable=SC2016  # apt fills the field in.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
  [[ -n $mirror ]] || die "apt knows no mirror of Debian: run apt-get update, on Debian"
  mkdir -p -- "$state/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $arm_release main" \
    >"$state/sources.list"
  local apt=(apt-get -qq -o "Dir::State=$state" -o Dir::State::status=/dev/null
    -o "Dir::Cache=$state" -o "Dir::Etc::SourceList=$state/sources.list"
    -o Dir::Etc::SourceParts=/dev/null -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd -- "$state" && "${apt[@]}" download "${arm_packages[@]}")
  for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$1"; done
  ln -s usr/lib "$1/lib"
  rm -rf -- "$state"
}

# make_arm_root FOLDER
make_arm_root() {
  local prefix
  [[ ! -e $1/.complete ]] || return 0
  ensure_python
  say "unpacking LibTorch and Debian's libraries for aarch64, once, into $1"
  rm -rf -- "$1"
  unpack_debian_packages "$1"
  PIP_USER=0 "$prefix/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps \
    --root-user-action=ignore --no-compile --only-binary :all: --platform manylinux_2_28_aarch64 \
    --python-version 3.11 --target "$1/wheel" "$arm_torch"
  touch -- "$1/.complete"
}

# Sets `arm_root` to the folder of the libraries, and `arm_flags` to what CMake needs to use them.
enter_arm() {
  local tool
  for tool in aarch64-linux-gnu-g++ qemu-aarch64 cmake ninja; do
    command -v "$tool" >/dev/null ||
      die "$tool is missing: apt-get install g++-aarch64-linux-gnu qemu-user cmake ninja-build"
  done
  arm_root=$(cache_folder)/arm-$arm_release-${arm_torch/==/-}
  with_lock "$arm_root.lock" make_arm_root "$arm_root"
  local libraries=$arm_root/usr/lib/aarch64-linux-gnu
  # shellcheck disable=SC2034  # For run.sh.
  arm_flags=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ "-DCMAKE_SYSROOT=$arm_root"
    "-DCMAKE_PREFIX_PATH=$arm_root/wheel/torch" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY
    -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY
    # GCC 12 sees overlaps and bad frees in std::string and std::vector where there are none.
    "-DCMAKE_CXX_FLAGS=-Wno-restrict -Wno-free-nonheap-object -Wno-psabi"
    # These must come before the compiler's own, which may be older.
    "-DCMAKE_EXE_LINKER_FLAGS=-B$libraries -Wl,-rpath-link,$libraries"
    "-DCMAKE_CXX_STANDARD_LIBRARIES=$libraries/libstdc++.so.6")
}
