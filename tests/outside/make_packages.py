"""Compiles the AOTInductor packages of test_packages.py into a folder. It needs PyTorch."""

import sys
from pathlib import Path

import torch
from torch import nn

PROFILED = {"cpp.enable_kernel_profile": True, "trace.provenance_tracking_level": 1}
FROZEN = {**PROFILED, "freezing": True}
TUNED = {"max_autotune": True, "max_autotune_gemm_backends": "CPP"}


class Net(nn.Module):
    def __init__(self, width=16, activation=nn.ReLU):
        super().__init__()
        self.first = nn.Conv2d(3, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.act = activation()
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.down = nn.Linear(width, 8)
        self.up = nn.Linear(8, width)
        self.query = nn.Linear(width, width)
        self.head = nn.Linear(width, 10)

    def forward(self, image, *, gain):
        tokens = self.second(self.act(self.norm(self.first(image)))).flatten(2).mT[:, None]
        tokens = tokens + self.up(self.down(tokens))
        mixed = nn.functional.scaled_dot_product_attention(self.query(tokens), tokens, tokens)
        return self.head(mixed.mean((1, 2))) * gain


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(64, 64)
        self.inner = nn.Linear(64, 64)
        self.head = nn.Linear(64, 8)

    def forward(self, x):
        x = self.stem(x).relu()
        x = torch.cond(x.sum() > 0, lambda y: self.inner(y).relu(), lambda y: y.sin(), (x,))
        return self.head(x).argmax(-1)


def export(name, seed=0, side=8, fixed=False, **options):
    torch.manual_seed(seed)
    program = torch.export.export(
        Net(**options).eval(),
        (torch.randn(3 if fixed else 2, 3, side, side),),
        {"gain": torch.ones(1)},
        dynamic_shapes={
            "image": None if fixed else {0: torch.export.Dim("batch", max=8)},
            "gain": None,
        },
    )
    torch.export.save(program, Path(sys.argv[1]) / f"{name}.pt2")
    return program


def compile_to(name, program, settings):
    with torch.no_grad():
        torch._inductor.aoti_compile_and_package(
            program, package_path=f"{sys.argv[1]}/{name}.pt2", inductor_configs=dict(settings)
        )


export("wider", width=24)
export("larger", side=12)
export("retrained", seed=1)
export("other_activation", activation=nn.GELU)
# This setting marks the whole pass, and no kernel.
compile_to("plain", export("source"), {"profiler_mark_wrapper_call": True})
compile_to("profiled", export("source"), PROFILED)
compile_to("frozen", export("source"), FROZEN)
# The compiler cannot name its profiled matrix kernels at an open size.
compile_to("tuned", export("fixed", fixed=True), {**FROZEN, **TUNED})
branching = torch.export.export(Branching().eval(), (torch.randn(1, 64, 64),))
torch.export.save(branching, Path(sys.argv[1]) / "branching_source.pt2")
compile_to("branching", branching, PROFILED)
