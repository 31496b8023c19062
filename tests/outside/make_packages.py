"""Compiles the AOTInductor packages of test_packages.py into a folder. It needs PyTorch."""

import sys
from pathlib import Path

import torch
from torch import nn

PROFILED = {"cpp.enable_kernel_profile": True, "trace.provenance_tracking_level": 1}


class Net(nn.Module):
    def __init__(self, width=16, activation=nn.ReLU):
        super().__init__()
        self.first = nn.Conv2d(3, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.act = activation()
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.query = nn.Linear(width, width)
        self.head = nn.Linear(width, 10)

    def forward(self, image, *, gain):
        tokens = self.second(self.act(self.norm(self.first(image)))).flatten(2).mT[:, None]
        mixed = nn.functional.scaled_dot_product_attention(self.query(tokens), tokens, tokens)
        return self.head(mixed.mean((1, 2))) * gain


def export(name, seed=0, side=8, **options):
    torch.manual_seed(seed)
    program = torch.export.export(
        Net(**options).eval(),
        (torch.randn(2, 3, side, side),),
        {"gain": torch.ones(1)},
        dynamic_shapes={"image": {0: torch.export.Dim("batch", max=8)}, "gain": None},
    )
    torch.export.save(program, Path(sys.argv[1]) / f"{name}.pt2")
    return program


export("wider", width=24)
export("larger", side=12)
export("retrained", seed=1)
export("other_activation", activation=nn.GELU)
for name, settings in {
    "plain": {},
    "profiled": PROFILED,
    "frozen": {**PROFILED, "freezing": True},
}.items():
    with torch.no_grad():
        torch._inductor.aoti_compile_and_package(
            export("source"),
            package_path=f"{sys.argv[1]}/{name}.pt2",
            inductor_configs=dict(settings),
        )
