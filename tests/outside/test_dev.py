"""What ./dev does on a machine that is not x86-64, with stand-ins for its tools."""

import os
import subprocess

from support import ROOT


def test_on_arm_it_asks_for_a_libtorch_without_mkl_and_says_what_else_to_do(tmp_path):
    for name, script in {"uname": "echo aarch64", "micromamba": 'echo "no $*"; exit 1'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LAYERPROF_CACHE": str(tmp_path)}
    done = subprocess.run(
        [ROOT / "dev", "exec", "true"],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert "=cpu_generic*" in done.stderr
    assert "'On Arm' in docs/building.md" in done.stderr
    assert "\n## On Arm\n" in (ROOT / "docs" / "building.md").read_text()
