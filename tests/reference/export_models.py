"""Exports the models of make_models.py and prediction_models.py to ONNX with a dynamic batch. The
command runs each export against its original, at a batch size that was not recorded too."""

import subprocess
import sys
import warnings

from common import MODELS, run
from prediction_models import CASES, write_missing


def main():
    warnings.simplefilter("ignore")
    write_missing()
    files = [(case.path, "--input", case.input(1), "--dynamic-batch") for case in CASES]
    for name in ("resnet18", "mobilenet_v2", "vit_b_16", "swin_t"):
        files += [(MODELS / f"{name}.pt", "--dynamic-batch"), (MODELS / f"{name}.pt2",)]
    failed = 0
    for path, *flags in files:
        try:
            said = run(
                "layerprof",
                "export",
                path,
                *flags,
                "--max-error",
                1e-4,
                "--out",
                MODELS / "export.onnx",
            )
            print(f"{path.name}: {said.splitlines()[-1]}", flush=True)
        except subprocess.CalledProcessError:
            print(f"{path.name}: FAILED", flush=True)
            failed += 1
    print(f"{len(files) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
