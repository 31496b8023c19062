"""AOTInductor packages, as PyTorch's own compiler makes them."""

import pytest
from support import FIXTURES, layerprof, read_json, result

STEPS = ("--steps", 5)
INPUTS = ("--input", "2x3x8x8", "--input", "gain=1")
# Of one image of 64 pixels.
MACS = {
    "first": 64 * 3 * 9 * 16,
    "second": 64 * 16 * 9 * 16,
    "down": 64 * 16 * 8,
    "up": 64 * 8 * 16,
    "query": 64 * 16 * 16,
    "/scaled_dot_product_attention": 2 * 64 * 64 * 16,
    "head": 16 * 10,
}


def with_source(folder, package, source="source"):
    return folder / f"{package}.pt2", "--source", folder / f"{source}.pt2"


def rows_of(profile):
    return {row["name"]: row for row in profile["layers"]}


@pytest.mark.parametrize("package", ["profiled", "frozen", "tuned"])
def test_with_its_source_a_package_has_the_models_layers(packages, package):
    flags = with_source(packages, package, "fixed" if package == "tuned" else "source")
    profile = result("profile", *flags, "--dim", "image.0=3", *STEPS)
    rows = rows_of(profile)
    assert profile["input_shapes"] == [[3, 3, 8, 8], [1]]
    assert {name: row["macs"] for name, row in rows.items() if row["macs"]} == {
        name: 3 * macs for name, macs in MACS.items()
    }
    assert all(rows[name]["speed_ms"] > 0 for name in MACS)
    assert profile["caveats"] == []
    # One kernel does the norm and its activation, or else the convolution does both.
    assert rows["act"]["speed_ms"] == 0
    assert rows["act"]["fused_into"] == ("norm" if package == "profiled" else "first")


def test_layers_around_a_branch_keep_their_times_and_those_within_say_that_they_have_none(packages):
    flags = with_source(packages, "branching", "branching_source")
    profile = result("profile", *flags, *STEPS)
    rows = rows_of(profile)
    assert min(rows["stem"]["speed_ms"], rows["head"]["speed_ms"]) > 0
    assert rows["inner"]["speed_ms"] == 0
    assert any("inner" in caveat["layers"] for caveat in profile["caveats"])
    assert "no output depends" not in layerprof("profile", *flags, *STEPS).stdout
    assert "could not be compared" in profile["warnings"][-1]


def test_a_diff_shows_what_was_fused(packages, tmp_path):
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    layerprof("profile", packages / "source.pt2", *STEPS, "--json", before)
    layerprof("profile", *with_source(packages, "profiled"), *STEPS, "--json", after)
    assert list(rows_of(read_json(before))) == list(rows_of(read_json(after)))
    changes = rows_of(result("diff", before, after, "--threshold", 1e6))
    assert changes["norm"]["form"].endswith("now fused with ReLU")


def test_without_its_source_each_kernel_and_call_is_a_row(packages):
    profile = result("profile", packages / "profiled.pt2", *INPUTS, *STEPS)
    kinds = {row["name"]: row["type"] for row in profile["layers"]}
    assert set(kinds.values()) == {"Kernel", "Library call"}
    assert [name for name in kinds if name.startswith("conv")] == ["convolution#1", "convolution#2"]
    assert any("relu" in name for name, kind in kinds.items() if kind == "Kernel")
    assert profile["metrics"] == ["speed"]
    assert "--source" in profile["warnings"][-1]


def test_a_plain_package_shows_its_library_calls_and_says_how_to_get_more(packages):
    profile = result("profile", *with_source(packages, "plain"), *STEPS)
    names = list(rows_of(profile))
    at = names.index("convolution#1")
    assert names[at - 1 : at + 2 : 2] == ["before convolution#1", "before convolution#2"]
    assert all(row["speed_ms"] > 0 for row in profile["layers"])
    for setting in ("cpp.enable_kernel_profile", "trace.provenance_tracking_level"):
        assert setting in profile["warnings"][-1]
    assert "--source" in layerprof("benchmark", packages / "plain.pt2", status=2).stderr
    smaller = ("--input", "2x3x4x8", "--input", "gain=1")
    refused = layerprof("benchmark", packages / "plain.pt2", *smaller, status=2)
    assert "must have 8 in dimension 2" in refused.stderr


@pytest.mark.parametrize("package", ["plain", "profiled", "frozen"])
@pytest.mark.parametrize("source", ["wider", "larger", "retrained", "other_activation"])
def test_a_source_that_does_not_match_is_an_error(packages, package, source):
    refused = layerprof("profile", *with_source(packages, package, source), status=2)
    assert "is not the export that" in refused.stderr


def test_only_a_package_takes_a_source_and_only_an_export_is_one(packages):
    for model, source, cause in [
        (packages / "source.pt2", packages / "source.pt2", "only for an AOTInductor package"),
        ("zoo:mlp", packages / "source.pt2", "only for an AOTInductor package"),
        (packages / "plain.pt2", FIXTURES / "net_traced.pt", "torch.export.save"),
        (packages / "plain.pt2", packages / "missing.pt2", "missing.pt2"),
    ]:
        assert cause in layerprof("profile", model, "--source", source, status=2).stderr
    flags = with_source(packages, "profiled")
    assert "overwrite" in layerprof("profile", *flags, "--json", flags[2], status=2).stderr
    assert "at most 8" in layerprof("profile", *flags, "--input", "9x3x8x8", status=2).stderr


def test_sweeps_and_jobs_take_the_source_too(packages, board):
    flags = with_source(packages, "profiled")
    sweep = result("sweep", "dim", *flags, "--dim", "image.0", "--values", "2,4", *STEPS)
    assert [point["batch_size"] for point in sweep["points"]] == [2, 4]
    layerprof("device", "add", "pi", "board")
    for job in result("job", "submit", *flags, "--device", "pi", "t4", *STEPS, "--wait")["jobs"]:
        assert job["profile"]["totals"]["macs"] == 2 * sum(MACS.values())
