"""What profiling one model adds to the time to compile a file that only runs it.

./dev exec python3 tests/reference/compile_time.py
"""

import os
import re
import statistics
import subprocess
import sys
import time

from common import ROOT

OURS = (ROOT / "examples" / "quick_start.cpp").read_text()
BARE = re.sub(
    r"layerprof::LayerProfiler.*;",
    "model->forward(torch::randn({1, 3, 32, 32}));",
    OURS.replace("#include <layerprof/layerprof.hpp>", ""),
    flags=re.DOTALL,
)


def seconds(source, *options):
    include = os.environ["CONDA_PREFIX"] + "/include"
    folders = ["-isystem", include, "-isystem", include + "/torch/csrc/api/include"]
    flags = ["-std=c++20", *options, f"-I{ROOT}/include", *folders, "-x", "c++", "-c", "-"]
    start = time.perf_counter()
    subprocess.run(
        [os.environ["CXX"], *flags, "-o", os.devnull], input=source, text=True, check=True
    )
    return time.perf_counter() - start


def main():
    worst = 0
    for level in ("-O0", "-O2"):
        ways = [(BARE, level), (OURS, level), (OURS, level, "-DLAYERPROF_COMPILED")]
        rounds = [[seconds(*way) for way in ways] for _ in range(3)]
        bare = statistics.median(times[0] for times in rounds)
        for name, place in (("headers only", 1), ("layerprof::compiled", 2)):
            ratio = statistics.median(times[place] / times[0] for times in rounds)
            print(f"{level}, {name}: {ratio:.2f} times the bare {bare:.0f} s; the target is 1.25")
            worst = max(worst, ratio)
    return 0 if worst <= 1.25 else 1


if __name__ == "__main__":
    sys.exit(main())
