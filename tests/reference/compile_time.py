"""What a call of layerprof adds to the time to compile a file that only runs its model.

./dev exec python3 tests/reference/compile_time.py [ROUNDS]
"""

import os
import re
import statistics
import subprocess
import sys

from common import ROOT

PROFILE = (ROOT / "examples" / "quick_start.cpp").read_text()
INPUT = "torch::randn({1, 3, 32, 32})"
COMPILED = [f"-DLAYERPROF_COMPILED{part}" for part in ("", "_JSON", "_LOAD_MODEL", "_ONNX")]


def program(headers, call=None):
    includes = "".join(f"#include <layerprof/{header}.hpp>\n" for header in headers)
    text = PROFILE.replace("#include <layerprof/layerprof.hpp>\n", includes)
    return re.sub(r"layerprof::LayerProfiler.*;", call, text, flags=re.DOTALL) if call else text


BARE = program([], f"model->forward({INPUT});")
WITH_COMPONENTS = program(
    ["json", "onnx"],
    f'layerprof::export_onnx(model, {INPUT}, "m.onnx");'
    'const auto file = layerprof::load_any_model("m.onnx");'
    "layerprof::format_json(layerprof::LayerProfiler(file, file.inputs()).profile());",
)
# A name, a source, its flags, and the target.
WAYS = [
    ("a profile, layerprof.hpp", PROFILE, [], 1.8),
    ("a profile, profile.hpp", program(["profile"]), [], 1.8),
    ("a profile, layerprof::compiled", PROFILE, COMPILED, 1.25),
    ("ONNX and JSON too, layerprof::compiled", WITH_COMPONENTS, COMPILED, 1.25),
]


def spent_by_children():
    times = os.times()
    return times.children_user + times.children_system


def seconds(source, options):
    """Of processor time, which leaves out the waits for a core on a shared machine."""
    include = os.environ["CONDA_PREFIX"] + "/include"
    folders = ["-isystem", include, "-isystem", include + "/torch/csrc/api/include"]
    flags = ["-std=c++20", "-O2", *options, f"-I{ROOT}/include", *folders, "-x", "c++", "-c", "-"]
    start = spent_by_children()
    subprocess.run(
        [os.environ["CXX"], *flags, "-o", os.devnull], input=source, text=True, check=True
    )
    return spent_by_children() - start


def main():
    rounds = [
        [seconds(BARE, []), *(seconds(source, flags) for _, source, flags, _ in WAYS)]
        for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
    ]
    print(f"The bare file takes {statistics.median(times[0] for times in rounds):.0f} s.")
    missed = False
    for place, (name, _, _, target) in enumerate(WAYS, 1):
        ratio = statistics.median(times[place] / times[0] for times in rounds)
        print(f"{name}: {ratio:.2f} times that; the target is {target}")
        missed |= ratio > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
