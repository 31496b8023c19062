"""The command's backward pass. Later releases must pass this file unchanged."""

import pytest
from support import FIXTURES, layerprof, result


@pytest.mark.parametrize("name", ["net_traced.pt", "net.pt2"])
def test_each_file_has_its_backward_macs(name):
    profile = result("profile", FIXTURES / name, "--backward", "--steps", 2)
    rows = {layer["name"]: layer for layer in profile["layers"]}
    assert profile["context"]["gradients"]
    assert rows["blocks.1.fc"]["backward_macs"] == 2 * 2 * 8 * 8
    assert rows["blocks.1.fc"]["macs"] == 3 * 2 * 8 * 8
    assert rows["blocks.1.fc"]["backward_ms"] <= rows["blocks.1.fc"]["speed_ms"]
    assert rows["unused"]["backward_macs"] == rows["unused"]["gradient_bytes"] == 0
    assert profile["uncounted_ops"] == []


def test_budgets_runs_and_the_largest_batch():
    net = ["profile", FIXTURES / "net_traced.pt", "--backward", "--steps", 2]
    layerprof(*net, "--max-backward-macs", 3 * 256, "--max-backward-ms", "1e6")
    layerprof(*net, "--max-backward-macs", "blocks.0*=255", status=1)
    profile = result(*net, "--samples", "1k", "--batch-dim", 0, "--fits", "64KiB")
    assert profile["run"]["passes"] == 500
    assert profile["run"]["flops"] == 500 * profile["totals"]["flops"]
    assert 0 < profile["largest_batch"]["needed_bytes"] <= 64 * 1024


def test_benchmarks_and_sweeps_take_it_too():
    for command in (["benchmark"], ["sweep", "batch", "--values", "1,2"]):
        assert result(*command, "zoo:mlp", "--backward", "--steps", 1)["context"]["gradients"]
