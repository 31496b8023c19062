"""Every command and flag of release 0.1. Later releases must pass this file unchanged."""

import numpy as np
from support import BIN, FIXTURES, layerprof, read_json, result

MACS = 784 * 512 + 512 * 512 + 512 * 10
QUICK = "--threads 1 --warmup 1 --steps 2 --max-seconds 1"


def run(line, folder, status=0):
    return layerprof(*line.split(), status=status, cwd=folder).stdout


def test_profile_report_and_diff(tmp_path):
    run(
        f"profile zoo:mlp --input 1x784:float32:0..1 {QUICK} --device cpu --width 100 --top 3"
        " --metrics speed,memory,size,compute --mode raw --memory-below 5 --compute-above 50"
        " --fits 1GiB --max-params 1M --max-macs 1M --max-size 9MiB --max-peak-memory 1MiB"
        " --max-latency-ms 1e6 --max-estimated-ms 9 --target t4 --json p.json --html p.html"
        " --xlsx p.xlsx --csv p.csv --markdown p.md --graph p.dot --trace t.json --charts .",
        tmp_path,
    )
    assert read_json(tmp_path / "p.json")["totals"]["macs"] == MACS
    assert {path.suffix[1:] for path in tmp_path.iterdir()} == {
        *("json", "html", "xlsx", "csv", "md", "dot", "svg")
    }
    assert "fc1" in run("report p.json --table --bounds --memory --hide activations", tmp_path)
    assert "fc1" in run("report p.json --tree --depth 1", tmp_path)
    assert "head" in run("report p.json --mode block --group head=fc3 --table", tmp_path)
    assert "addmm" in run(f"profile zoo:mlp {QUICK} --ops --by-shape --sort calls", tmp_path)
    run("report p.json --max-macs 1", tmp_path, status=1)
    run(
        "diff p.json p.json --threshold 1 --top 3 --markdown d.md --html d.html --json d.json",
        tmp_path,
    )
    assert read_json(tmp_path / "d.json")["passed"]
    script = (FIXTURES / "resnet18_hollow.pt", "--library", BIN / "libkill_switch.so")
    assert result("params", *script)["params"] == 11_689_512


def test_timing():
    timed = result(
        "benchmark",
        FIXTURES / "resnet18_hollow.pt",
        "--input",
        "2x3x32x32",
        "--method",
        "forward",
        "--batch-dim",
        0,
        *QUICK.split(),
    )
    assert timed["batch_size"] == 2
    limits = f"--max-latency-ms 1e6 --max-memory 1GiB {QUICK}".split()
    assert len(result("sweep", "batch", "zoo:mlp", "--values", "1,2", *limits)["points"]) == 2
    assert len(result("sweep", "shape", "zoo:mlp", "--values", "3x784", *limits)["points"]) == 1
    assert len(result("sweep", "threads", "zoo:mlp", "--values", 1, "--steps", 2)["points"]) == 1


def test_estimates(tmp_path):
    chip = "--tops 1 --bandwidth-gbs 10 --sram-mb 1 --sram-speedup 5 --precision int8 --fused"
    assert result("estimate", "zoo:mlp", *chip.split())["totals"]["macs"] == MACS
    assert "t4" in run("targets", tmp_path)
    run("calibrate --out here.json --name mine --threads 1 --max-seconds 0.1", tmp_path)
    assert "mine" in run("calibrate --check here.json", tmp_path)


def test_variants_and_onnx(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((4, 784), np.float32))
    run(
        "export zoo:mlp --out m.onnx --dynamic-batch --opset 18 --input-names x --output-names y"
        " --max-error 1e-3",
        tmp_path,
    )
    assert "fc1" in run(f"profile m.onnx --onnx-opt basic {QUICK}", tmp_path)
    absent = ["profile", "m.onnx", "--provider", "absent.so", "--provider-option", "a=b"]
    assert "absent.so" in layerprof(*absent, status=2, cwd=tmp_path).stderr
    run(
        f"compare zoo:mlp --variants static-int8,onnx {QUICK} --batches x.npy --calibration x.npy"
        " --skip fc3 --sensitivity prune --max-error 10% --min-agreement 90% --json c.json",
        tmp_path,
    )
    assert len(read_json(tmp_path / "c.json")["variants"]) == 3


def test_jobs(store, tmp_path):
    model = result("model", "upload", FIXTURES / "net.pt2", "--name", "net")["id"]
    assert model in run("model list", tmp_path)
    assert "local" in run("device list", tmp_path)
    options = (
        f"--device local t4 --wait --time-limit 600 --max-memory 1GiB --precision fp16 {QUICK}"
    )
    first = result("job", "submit", model, *options.split(), "--torch-device", "cpu")["jobs"][0][
        "id"
    ]
    assert "success" in run(f"job wait {first} --timeout 600", tmp_path)
    assert "success" in run(f"job status {first}", tmp_path)
    assert "success" in run(f"job show {first}", tmp_path)
    assert first in run(
        f"job list --state success --model {model} --device local --limit 1", tmp_path
    )
    run(f"job log {first}", tmp_path)
    run(f"job download {first} --out p.json", tmp_path)
    assert read_json(tmp_path / "p.json") == result("job", "show", first)["profile"]

    for line in (f"job rerun {first}", f"job submit {model} --compile onnx", "job calibrate"):
        job = result(*line.split())["jobs"][0]["id"]
        run(f"job cancel {job}", tmp_path)
        run(f"job remove {job}", tmp_path)
    run(f"model download {model} --out m.pt2", tmp_path)
    assert (tmp_path / "m.pt2").read_bytes() == (FIXTURES / "net.pt2").read_bytes()
    run(f"model remove {model}", tmp_path)
    assert not (store / "models" / model).exists()


def test_version(tmp_path):
    assert "." in run("--version", tmp_path)
