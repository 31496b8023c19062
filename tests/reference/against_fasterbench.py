"""Times a full profile of ResNet-18 by layerprof and by fasterbench, in turns, at equal steps.
Needs `./dev build --target layerprof_benchmarks` first."""

import statistics
import subprocess
import sys
import time
import warnings

import torch
import torchvision
from common import ROOT
from fasterbench.profiling import LayerProfiler

TARGET = 0.65
METRICS = ["speed", "memory", "size", "compute"]


def main():
    warnings.simplefilter("ignore")
    model, image = torchvision.models.resnet18(), torch.randn(1, 3, 224, 224)
    command = [ROOT / "build" / "bin" / "layerprof_benchmarks", "--profile-on-request"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:

        def ours():
            print(file=child.stdin, flush=True)
            return float(child.stdout.readline())

        def theirs():
            start = time.perf_counter()
            LayerProfiler(model, image).profile(METRICS, warmup=5, steps=20)
            return time.perf_counter() - start

        ours(), theirs()
        ratios = []
        for _ in range(4):
            first, second, third, fourth = theirs(), ours(), ours(), theirs()
            ratios.append((second + third) / (first + fourth))
    ratio = statistics.median(ratios)
    print(f"layerprof / fasterbench: {ratio:.3f} ({min(ratios):.3f} to {max(ratios):.3f})")
    return 0 if ratio <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
