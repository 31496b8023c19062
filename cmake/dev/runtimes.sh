# shellcheck shell=bash
# Unpacks the makers' wheels of the runtimes that layerprof loads when a model needs them,
# and installs the PyTorch that compiles the tests' AOTInductor packages.

: "${root:?is set by ./dev}"

# install_wheel PYTHON REQUIREMENT FOLDER
install_wheel() {
  local python=$1 requirement=$2 folder=$3
  [[ ! -e $folder/$requirement ]] || return 0
  say "fetching $requirement into $folder"
  rm -rf -- "$folder.part"
  PIP_USER=0 "$python" -m pip install --quiet --disable-pip-version-check --no-deps \
    --root-user-action=ignore --only-binary :all: --target "$folder.part" "$requirement" ||
    die "pip could not fetch $requirement"
  touch -- "$folder.part/$requirement"
  rm -rf -- "$folder"
  mv -- "$folder.part" "$folder"
}

fetch_pytorch() {
  local file=$root/tests/reference/today-environment.yml prefix
  prefix=$(environment_prefix "$file")
  ensure_environment "$file" "$prefix" "PyTorch for Python"
  mkdir -p -- "$(cache_folder)/runtimes"
  ln -sfn -- "$prefix" "$(cache_folder)/runtimes/pytorch"
}

# fetch_runtime NAME
fetch_runtime() {
  local prefix requirement folder
  case $1 in
    litert) requirement=ai-edge-litert==2.2.0 ;;
    qnn) requirement=onnxruntime-qnn==2.7.0 ;;
    pytorch)
      fetch_pytorch
      return
      ;;
    *) usage_error "unknown runtime '$1'; choose litert, qnn or pytorch" ;;
  esac
  ensure_python
  folder=$(cache_folder)/runtimes/$1
  with_lock "$folder.lock" install_wheel "$prefix/bin/python" "$requirement" "$folder"
}
