"""Writes sound inputs for a parser to start from: write_seeds.py PARSER FOLDER"""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import onnx

TESTS = Path(__file__).resolve().parents[1]
FIXTURES = TESTS / "fixtures"


def documents_of(path):
    with zipfile.ZipFile(path) as archive:
        endings = ("/model.json", "weights_config.json", "constants_config.json")
        names = [name for ending in endings for name in archive.namelist() if name.endswith(ending)]
        return b"\n".join(map(archive.read, names))


def records_of(path, ending):
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist() if name.endswith(ending)]


def pickles(_):
    """A tensor subclass is a torch.save file within the archive."""
    inner = records_of(FIXTURES / "torchao_int8.pt2", "/weight_0")[0]
    return records_of(io.BytesIO(inner), "data.pkl")


def packages(folder):
    """The wrapper's code and the list of kernels, with a zero between them."""
    models = folder.parent / "packages"
    if not (models / "branching.pt2").exists():
        models.mkdir(exist_ok=True)
        python = Path(os.environ["LAYERPROF_CACHE"]) / "runtimes/pytorch/bin/python"
        subprocess.run([python, TESTS / "outside/make_packages.py", models], check=True)
    return [
        records_of(path, "wrapper.cpp")[0] + b"\0" + kernels
        for path in models.glob("*.pt2")
        for kernels in records_of(path, "kernel_information.json")
    ]


def onnx_cases(_):
    """ONNX's own test of each operator, with its branches, loops and functions."""
    paths = sorted(Path(onnx.__file__).parent.glob("backend/test/data/*/*/model.onnx"))
    return [path.read_bytes() for path in paths if path.stat().st_size <= 4096]


def read(pattern):
    return [path.read_bytes() for path in TESTS.glob(pattern)]


HEADER = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n"
MESSAGE = (
    b'{"format_version": 1, "kind": "message", "verb": "fetch", "model": "m1", "free_bytes": 9,'
    b' "jobs": [], "files": [{"name": "job/log", "size": 12}, {"name": "model/a", "size": 0}]}'
)
SEEDS = {
    "input": lambda _: [b"ids=(1, 128):int64:0..999", b"a=x.npy:half", b"1.5 GiB", b"12M"],
    "target": lambda _: read("compatibility/*/target*.json"),
    "profile": lambda _: read("compatibility/*/profile.json"),
    "latencies": lambda _: read("compatibility/*/latencies.csv"),
    "message": lambda _: [MESSAGE],
    "pickle": pickles,
    "size": lambda _: [
        b"Add(Mul(Integer(2), Symbol('s27', integer=True)), Integer(-1))",
        b"s0//2+1",
    ],
    "package": packages,
    "npy": lambda _: [b"\x93NUMPY\1\0" + bytes([len(HEADER), 0]) + HEADER + bytes(24)],
    "tflite": lambda _: read("fixtures/*.tflite"),
    "onnx": onnx_cases,
    "onnx_graph": onnx_cases,
    "pt2": lambda _: [
        documents_of(FIXTURES / name)
        for name in ("net.pt2", "dynamic.pt2", "cond.pt2", "map_and_scan.pt2")
    ],
}

corpus = Path(sys.argv[2])
corpus.mkdir(exist_ok=True)
for number, seed in enumerate(SEEDS[sys.argv[1]](corpus)):
    (corpus / f"seed-{number}").write_bytes(seed)
