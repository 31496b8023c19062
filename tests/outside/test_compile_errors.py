"""Each mistake in a call gives one error that says what to do, and an unnamed scope warns."""

import os
import re
import subprocess

from support import ROOT

SOURCE = """
#include <layerprof/layerprof.hpp>

using at::Tensor;
struct Net : torch::nn::Module {
  Tensor forward(Tensor x) { return x; }
};
struct Encoder : torch::nn::Module {};
struct Owner : torch::nn::Module {
  Tensor forward(const std::unique_ptr<Tensor>& x) { return *x; }
};

void mistakes(Net& net, Encoder& encoder, Owner& owner, Tensor x) {
  layerprof::benchmark(net, x, x, {.steps = 1});
  layerprof::LayerProfiler a(encoder, x);
  layerprof::LayerProfiler b(owner, std::make_unique<Tensor>(x));
  layerprof::LayerScope{net};
}
"""


def test_each_mistake_gives_one_readable_error():
    include = os.environ["CONDA_PREFIX"] + "/include"
    folders = ["-isystem", include, "-isystem", include + "/torch/csrc/api/include"]
    flags = ["-std=c++20", "-fsyntax-only", "-DLAYERPROF_COMPILED", f"-I{ROOT}/include", *folders]
    output = subprocess.run(
        [os.environ["CXX"], *flags, "-x", "c++", "-"],
        input=SOURCE,
        text=True,
        capture_output=True,
        check=False,
    ).stderr
    errors = re.findall(r" error: (.*)", output)
    assert len(errors) == 3, output
    for cause in ("inputs do not match", "has no public forward", "cannot be copied"):
        assert any(cause in error for error in errors), output
    assert re.search(r"warning: .*nodiscard", output)
