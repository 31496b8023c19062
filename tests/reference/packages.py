"""Compiles other people's models with AOTInductor, and profiles each package with its source.

It prints the layers' sum over the latency, and fails where that is off by over 3%, or where a count
differs from the source's. Arguments name the models to try.
"""

import statistics
import sys

import torch
import transformers
from common import MODELS, profile

PROFILED = {"cpp.enable_kernel_profile": True, "trace.provenance_tracking_level": 1}
RESNET18 = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
LLAMA = {"num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8}
IMAGE = torch.randn(1, 3, 224, 224)
TOKENS = torch.randint(1000, (1, 128))
# The class, its configuration, and its input.
CASES = {
    "resnet18": ("ResNetForImageClassification", {**RESNET18, "num_labels": 1000}, IMAGE),
    "bert": ("BertModel", {}, TOKENS),
    "llama": ("LlamaModel", {**LLAMA, "intermediate_size": 1376, "use_cache": False}, TOKENS),
}


class FirstOutput(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return self.model(x)[0]


def check(name, freezing):
    class_name, sizes, example = CASES[name]
    kind = getattr(transformers, class_name)
    program = torch.export.export(FirstOutput(kind(kind.config_class(**sizes))).eval(), (example,))
    label = name + ("_frozen" if freezing else "")
    source, package = MODELS / f"{label}_source.pt2", MODELS / f"{label}_package.pt2"
    torch.export.save(program, source)
    with torch.no_grad():
        torch._inductor.aoti_compile_and_package(
            program, package_path=str(package), inductor_configs={**PROFILED, "freezing": freezing}
        )
    eager = profile(source)
    runs = [profile(package, "--source", source) for _ in range(5)]
    shares = [run["totals"]["speed_ms"] / run["latency"]["p50_ms"] for run in runs]
    same = all(runs[0]["totals"][key] == eager["totals"][key] for key in ("macs", "params"))
    print(
        f"{label}: layers {statistics.median(shares):.1%} of the latency "
        f"({min(shares):.1%} to {max(shares):.1%}); {runs[0]['totals']['macs']:,} MACs, "
        f"{'as' if same else 'NOT as'} in the source; {len(runs[0]['caveats'])} caveats"
    )
    return same and abs(statistics.median(shares) - 1) <= 0.03


if __name__ == "__main__":
    MODELS.mkdir(parents=True, exist_ok=True)
    results = [check(name, frozen) for name in sys.argv[1:] or CASES for frozen in (False, True)]
    sys.exit(not all(results))
