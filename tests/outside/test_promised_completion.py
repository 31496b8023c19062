"""`completion`, `man`, and a model after --device. Later releases must pass this file unchanged."""

import pytest
from support import layerprof, result


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_prints_a_script_with_commands_flags_and_values(shell):
    done = layerprof("completion", shell)
    assert done.stderr == ""
    for word in ("submit", "max-latency-ms", "rtx-4090@pytorch", "resnet18"):
        assert word in done.stdout


def test_completion_needs_a_shell_that_it_knows():
    assert layerprof("completion", status=2).stdout == ""
    assert "zsh" in layerprof("completion", "zhs", status=2).stderr


def test_man_prints_a_page():
    lines = layerprof("man").stdout.splitlines()
    assert any(line.startswith(".TH LAYERPROF 1") for line in lines)
    for section in ("NAME", "SYNOPSIS", "DESCRIPTION", "EXIT STATUS", "ENVIRONMENT", "EXAMPLES"):
        assert f".SH {section}" in lines


@pytest.mark.parametrize(
    "words",
    [
        "zoo:mlp --device t4 l4 a10",
        "--device t4 l4 a10 zoo:mlp",
        "--device t4,l4,a10 zoo:mlp",
        "--device t4 l4 --device a10 zoo:mlp",
        "--device t4 l4 a10 --threads 1 zoo:mlp",
    ],
)
def test_the_model_of_a_job_may_follow_its_devices(store, words):
    jobs = result("job", "submit", *words.split(), "--wait")["jobs"]
    assert [job["device"] for job in jobs] == ["t4", "l4", "a10"]
