#!/usr/bin/env bash
# Runs a script of this folder in a Python environment with PyTorch, made on first use:
#   tests/reference/run.sh hugging_face.py
#   tests/reference/run.sh --today corpus_makers/language.py ...
# --today picks the environment with the newest exporters, which torchvision and timm cannot share.
# LAYERPROF_REFERENCE_PYTHON and LAYERPROF_TODAY_PYTHON name Pythons that have the packages already.
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
readonly root
# shellcheck source=cmake/dev/common.sh
source "$root/cmake/dev/common.sh"
# shellcheck source=cmake/dev/environment.sh
source "$root/cmake/dev/environment.sh"

readonly folder=$root/tests/reference
if [[ ${1:-} == --today ]]; then
  shift
  python=${LAYERPROF_TODAY_PYTHON:-}
  environment=$folder/today-environment.yml
  packages=('transformers==5.27.*' 'torchao==0.18.*' 'onnxscript==0.7.*' 'onnxruntime==1.32.*'
    'silero-vad==6.3')
else
  python=${LAYERPROF_REFERENCE_PYTHON:-}
  environment=$folder/reference-environment.yml
  # Later 4.x versions of transformers make their masks with vmap, which torch.export cannot save.
  packages=('transformers==4.52.*' timm matplotlib scikit-image fasterbench==0.1.0
    fvcore ptflops)
fi
[[ -f $folder/${1:-} ]] || usage_error "name a script in tests/reference"

if [[ -z $python ]]; then
  prefix=$(environment_prefix "$environment")
  ensure_environment "$environment" "$prefix" "PyTorch for Python (a few minutes)"
  python=$prefix/bin/python
  "$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
    "${packages[@]}"
fi
exec "$python" -B "$folder/$1" "${@:2}"
