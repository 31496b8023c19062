"""Profiles with a backward pass, through files and other commands."""

import json

from support import FIXTURES, layerprof, result

COUNTS = ["--metrics", "memory,size,compute"]


def saved(path, *flags):
    path.write_text(json.dumps(result("profile", FIXTURES / "net.pt2", *COUNTS, *flags)))
    return path


def test_a_saved_profile_gives_the_same_reports_and_estimates(tmp_path):
    path = saved(tmp_path / "both.json", "--backward")
    assert result("report", path) == json.loads(path.read_text())
    direct = result("estimate", FIXTURES / "net.pt2", "--backward", "--target", "t4")["estimate"]
    assert result("estimate", path, "--target", "t4")["estimate"] == direct
    assert 0 < direct["estimated_backward_ms"] < direct["latency_ms"]
    header = layerprof("report", path, "--csv", "-").stdout.splitlines()[0]
    assert "backward_macs" in header
    assert "stashed_bytes" in header


def test_a_diff_says_that_only_one_side_has_a_backward_pass(tmp_path):
    forward, both = saved(tmp_path / "a.json"), saved(tmp_path / "b.json", "--backward")
    text = " ".join(layerprof("diff", forward, both, status=1).stdout.split())
    assert "the passes differ: forward before, and forward and backward after" in text
    assert (
        "no backward_macs"
        in layerprof("report", forward, "--max-backward-macs", 1, status=2).stderr
    )


def test_an_export_keeps_its_regions():
    totals = result("profile", FIXTURES / "no_grad.pt2", *COUNTS, "--backward")["totals"]
    assert totals["backward_macs"] == 3 * 8 * 8  # Only for the second layer's weight.
    totals = result("profile", FIXTURES / "autocast.pt2", *COUNTS, "--backward")["totals"]
    assert totals["stashed_bytes"] == 2 * 3 * 8  # The input in bfloat16, and no cast weight.


def test_what_has_no_gradients_says_why(tmp_path):
    layerprof("export", "zoo:mlp", "--out", tmp_path / "m.onnx")
    for model, cause in (
        (tmp_path / "m.onnx", "has no gradients"),
        (FIXTURES / "meta_tied.pt2", "a backward pass needs a run"),
    ):
        for metrics in ("compute", "speed,memory,size,compute"):
            refused = layerprof("profile", model, "--backward", "--metrics", metrics, status=2)
            assert cause in " ".join(refused.stderr.split())


def test_a_file_of_one_batch_size_keeps_its_profile():
    text = layerprof(
        "profile", FIXTURES / "net.pt2", *COUNTS, "--backward", "--fits", "1MiB"
    ).stdout
    assert "Fits in 1.00 MiB" in text
    assert "The largest batch is not known" in text
