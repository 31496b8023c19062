"""What a call of layerprof adds to the time to compile a file that only runs its model.

./dev exec python3 tests/reference/compile_time.py [ROUNDS]
"""

import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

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


def seconds(source, options):
    """Of processor time, which leaves out the waits for the core."""
    include = os.environ["CONDA_PREFIX"] + "/include"
    folders = ["-isystem", include, "-isystem", include + "/torch/csrc/api/include"]
    flags = ["-std=c++20", "-O2", *options, f"-I{ROOT}/include", *folders, "-x", "c++", "-c", "-"]
    command = [os.environ["CXX"], *flags, "-o", os.devnull]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as compiler:
        compiler.stdin.write(source)
        compiler.stdin.close()
        _, compiler.returncode, usage = os.wait4(compiler.pid, 0)
    if compiler.returncode != 0:
        sys.exit("It did not compile.")
    return usage.ru_utime + usage.ru_stime


def beside_bare(source, options):
    """The seconds of the source, and of the bare file, which is compiled over and over."""
    with ThreadPoolExecutor(1) as pool:
        subject = pool.submit(seconds, source, options)
        bare = [seconds(BARE, [])]
        while not subject.done():
            bare.append(seconds(BARE, []))
    return subject.result(), statistics.mean(bare)


def main():
    # A shared machine's speed drifts within seconds. On one core, the scheduler makes the two
    # compilers take turns far more often than that.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    missed = False
    for name, source, flags, target in WAYS:
        rounds = [
            beside_bare(source, flags) for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3)
        ]
        ratios = [own / bare for own, bare in rounds]
        ratio = statistics.median(ratios)
        print(
            f"{name}: {ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f}) times the bare file's "
            f"{rounds[0][1]:.0f} s; the target is {target}",
            flush=True,
        )
        missed |= ratio > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
