#!/usr/bin/env bash
# use_command.sh VERSION: tries each library of the `layerprof` that is on the PATH.
# The conda recipe runs it too, where there is no checkout.
set -euo pipefail

version=${1:?usage: use_command.sh VERSION}
work=$(mktemp -d)
readonly version work
trap 'rm -rf -- "$work"' EXIT
cd -- "$work"
export LAYERPROF_HOME=$work/store

layerprof --version | grep -F "layerprof $version (LibTorch"

layerprof profile zoo:mlp --steps 2 --xlsx mlp.xlsx >module.txt
macs=$(grep -o '^Compute: [1-9][0-9,]* MACs' module.txt)
echo "$macs"
[[ $(head -c 2 mlp.xlsx) == PK ]]

layerprof export zoo:mlp --out mlp.onnx
layerprof profile mlp.onnx --steps 2 | grep -F "$macs"

layerprof job submit mlp.onnx --device local --steps 2 --wait >/dev/null
layerprof job list | grep success
