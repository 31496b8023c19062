"""`.tflite` models. make_tflite.py has the layers that these sums follow."""

import os
import shutil

import pytest
from support import FIXTURES, layerprof, result, runtime

UP = "up/TRANSPOSE_CONV"
CNN = {
    "stem": (8 * 8 * 8 * 27, 8 * 27 + 8),
    "depthwise": (8 * 8 * 16 * 9, 16 * 9 + 16),
    "grouped": (8 * 8 * 8 * 8, 8 * 8 + 8),
    UP: (4 * 4 * 8 * 4 * 4, 8 * 4 * 4 + 4),
    "head": (4 * 10, 4 * 10 + 10),
}
CNN_MACS = sum(macs for macs, _ in CNN.values())


def rows_of(profile):
    return {row["name"]: row for row in profile["layers"]}


@pytest.mark.parametrize(
    ("name", "weight", "bias"), [("cnn", 4, 4), ("cnn_fp16", 2, 2), ("cnn_int8", 1, 4)]
)
def test_counts_follow_arithmetic_in_every_precision(name, weight, bias):
    profile = result("profile", FIXTURES / f"{name}.tflite", "--steps", 3)
    assert profile["context"]["engine"] == "LiteRT"
    rows = rows_of(profile)
    assert {key: (rows[key]["macs"], rows[key]["params"]) for key in CNN} == CNN
    assert profile["totals"]["macs"] == CNN_MACS
    assert profile["uncounted_ops"] == []
    assert rows["stem"]["weight_bytes"] == 8 * 27 * weight + 8 * bias
    assert rows["stem"]["flops"] == 8 * 8 * 8 * (2 * 27 + 2)
    assert rows["pool"]["flops"] == 4 * 4 * 8 * 4
    assert (rows["stem"]["provider"], rows[UP]["provider"]) == ("XNNPACK", "LiteRT")
    assert {row["compute_unit"] for row in rows.values()} == {"CPU"}
    assert not any("fused_into" in rows[key] for key in CNN)


def test_litert_works_out_the_shapes_of_another_batch():
    model = FIXTURES / "cnn.tflite"
    profile = result("profile", model, "--input", "5x16x16x3", "--steps", 2)
    assert profile["totals"]["macs"] == 5 * CNN_MACS
    assert rows_of(profile)[UP]["output_shapes"] == [[5, 8, 8, 4]]
    points = result("sweep", "batch", model, "--values", "1,3", "--steps", 2)["points"]
    assert [point["batch_size"] for point in points if "p50_ms" in point] == [1, 3]
    refusal = layerprof("profile", model, "--input", "1x3x16x16", status=2).stderr
    assert "must be ? x 16 x 16 x 3 of float32" in refusal


def test_inputs_go_by_name_and_the_delegate_runs_in_parts():
    inputs = ("--input", "tokens=1x6:int32:0..19", "--input", "shift=1x6x16")
    profile = result("profile", FIXTURES / "attention.tflite", *inputs, "--steps", 2)
    assert profile["totals"]["macs"] == 4 * 6 * 16 * 16 + 2 * 6 * 6 * 16 + 6 * 16 * 12
    assert profile["totals"]["params"] == 20 * 16 + 4 * 17 * 16 + 17 * 12
    rows = rows_of(profile)
    assert [rows[name]["provider"] for name in ("embed", "attention.query", "/CUMSUM")] == [
        "LiteRT",
        "XNNPACK",
        "LiteRT",
    ]


def test_a_failing_run_gives_the_cause():
    inputs = ("--input", "tokens=1x6:int32:50..60", "--input", "shift=1x6x16")
    refusal = layerprof("profile", FIXTURES / "attention.tflite", *inputs, status=2).stderr
    assert "out of bounds" in refusal


def test_only_running_needs_the_runtime(tmp_path):
    without = {"env": {**os.environ, "LAYERPROF_LITERT": str(tmp_path / "ai_edge_litert")}}
    model = FIXTURES / "attention.tflite"
    assert result("estimate", model, "--target", "t4", **without)["estimate"]["latency_ms"] > 0
    assert "./dev fetch litert" in layerprof("profile", model, status=2, **without).stderr

    (tmp_path / "ai_edge_litert").mkdir()
    (tmp_path / "ai_edge_litert-2.1.3.dist-info").mkdir()
    shutil.copy(runtime("litert") / "ai_edge_litert/libLiteRt.so", tmp_path / "ai_edge_litert")
    assert "is release 2.1.3" in layerprof("profile", model, status=2, **without).stderr


@pytest.mark.parametrize("size", [6, 40, 3000])
def test_a_truncated_file_is_refused(tmp_path, size):
    (tmp_path / "m.tflite").write_bytes((FIXTURES / "cnn.tflite").read_bytes()[:size])
    assert "damaged" in layerprof("profile", tmp_path / "m.tflite", status=2).stderr
