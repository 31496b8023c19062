"""Stands before the compiler: launch.py COMPILER ARGUMENT...

It has the source preprocessed, puts scopes into that text, and compiles the result. A source with
nothing to scope is compiled as it is. So is one that does not compile with scopes.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rewrite import rewrite

HEADER = "layerprof/scope_layers.hpp"
DEPENDENCY_OPTIONS = {"-MD": 0, "-MMD": 0, "-MP": 0, "-MT": 1, "-MF": 1, "-MQ": 1}


def without(command: list[str], options: dict[str, int]) -> list[str]:
    """Leaves out these options, each with so many values, also where -Xclang passes them on."""
    kept = []
    at = 0
    while at < len(command):
        width = 2 if command[at] == "-Xclang" else 1
        name = command[at + width - 1]
        if name in options:
            at += width * (1 + options[name])
        else:
            kept += command[at : at + width]
            at += width
    return kept


def preprocess(command: list[str], result: Path, *more: str) -> str | None:
    plain = without(command, {"-c": 0, "-o": 1, "-include-pch": 1})
    run = subprocess.run(
        [*plain, *more, "-w", "-E", "-o", result], capture_output=True, check=False
    )
    # Latin-1 gives each byte back as it was, whatever the source's encoding.
    return result.read_bytes().decode("latin-1") if run.returncode == 0 else None


def compile_scoped(command: list[str], folder: Path) -> str | None:
    """Returns None if it made the object; else the reason, or nothing if none is worth telling."""
    source = command[command.index("-c") + 1]
    scoped = folder / (Path(source).stem + ".ii")
    text = preprocess(command, scoped)
    if text is None or "/torch/nn/module.h" not in text or rewrite(text) is None:
        return ""
    text = preprocess(command, scoped, "-include", HEADER)
    if text is None:
        return f"{HEADER} could not be included"
    scoped.write_bytes((rewrite(text) or text).encode("latin-1"))
    rest = without(command, {**DEPENDENCY_OPTIONS, "-c": 1, "-include": 1, "-include-pch": 1})
    # Once macros are expanded, compilers warn of code that they would have let pass.
    run = subprocess.run(
        [*rest, "-w", "-x", "c++-cpp-output", "-c", scoped], capture_output=True, check=False
    )
    if run.returncode == 0:
        return None
    lines = os.fsdecode(run.stderr).splitlines()
    return next((line for line in lines if "error" in line), "the compiler failed")


def main(command: list[str]) -> int:
    if "-c" not in command or any(argument.endswith("c++-header") for argument in command):
        return subprocess.call(command)
    with tempfile.TemporaryDirectory() as folder:
        reason = compile_scoped(command, Path(folder))
    if reason is None:
        return 0
    status = subprocess.call(command)
    if status == 0 and reason:
        print(
            f"{command[command.index('-c') + 1]}: warning: layerprof left this file without "
            f"scopes, so its layers are inferred. With them: {reason}",
            file=sys.stderr,
        )
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
