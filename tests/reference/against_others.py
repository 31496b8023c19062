"""The MACs that layerprof and four Python tools give for four models, over the true count.
Each tool runs with its defaults. Needs `./dev build` first."""

import contextlib
import io
import logging
import sys
import tempfile
import warnings
from pathlib import Path

import timm
import torch
import torchvision
from common import profile
from fasterbench.compute import compute_compute
from fvcore.nn import FlopCountAnalysis
from ptflops import get_model_complexity_info


def resnet18_macs():
    total = 112 * 112 * 64 * 3 * 49 + 512 * 1000
    for width, side in ((64, 56), (128, 28), (256, 14), (512, 7)):
        # After the first stage, one convolution has half the inputs, and so has the 1x1 shortcut.
        taps = 4 * 9 if width == 64 else 3 * 9 + (9 + 1) / 2
        total += side * side * width * width * taps
    return total


def vit_macs(tokens=197, width=768):
    block = 12 * tokens * width * width + 2 * tokens * tokens * width
    return 12 * block + (tokens - 1) * width * 3 * 16 * 16 + width * 1000


IMAGE = torch.randn(1, 3, 224, 224)
MODELS = {
    "ResNet-18": (torchvision.models.resnet18, IMAGE, resnet18_macs()),
    "ViT-B/16": (lambda: timm.create_model("vit_base_patch16_224"), IMAGE, vit_macs()),
    "GRU": (
        lambda: torch.nn.GRU(256, 256, 2, batch_first=True),
        torch.randn(1, 64, 256),
        64 * 2 * 3 * 256 * 512,
    ),
    "LSTM": (
        lambda: torch.nn.LSTM(256, 256, 2, batch_first=True),
        torch.randn(1, 64, 256),
        64 * 2 * 4 * 256 * 512,
    ),
}


def by_layerprof(model, x):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.pt2"
        torch.export.save(torch.export.export(model, (x,)), path)
        return profile(path, "--metrics", "compute")["totals"]["macs"]


def by_torch_profiler(model, x):
    with torch.no_grad(), torch.profiler.profile(with_flops=True) as run:
        model(x)
    return sum(event.flops for event in run.key_averages()) / 2


def by_ptflops(model, x):
    shape = tuple(x.shape[1:])
    return get_model_complexity_info(model, shape, as_strings=False, print_per_layer_stat=False)[0]


TOOLS = {
    "layerprof": by_layerprof,
    "torch.profiler": by_torch_profiler,
    "fvcore": lambda model, x: FlopCountAnalysis(model, x).total(),
    "ptflops": by_ptflops,
    "fasterbench": lambda model, x: compute_compute(model, x).macs_m * 1e6,
}


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print("| MACs over the true count |", " | ".join(TOOLS), "|")
    exact = True
    for name, (make, x, truth) in MODELS.items():
        with contextlib.redirect_stdout(io.StringIO()):
            counts = [count(make().eval(), x) for count in TOOLS.values()]
        print(f"| {name} |", " | ".join(f"{macs / truth:.3f}" for macs in counts), "|")
        exact &= counts[0] == truth
    return 0 if exact else 1


if __name__ == "__main__":
    sys.exit(main())
