"""Includes run one way, and LibTorch stays out of the folders that do without it."""

import functools
import re

from support import ROOT

HEADERS = ROOT / "include" / "layerprof"
# Each may include those before it. The headers that users include are ".".
WITHOUT_LIBTORCH = ["core", "cost", "measure", "analysis", "roofline", "gates", "report", "jobs"]
WITH_LIBTORCH = ["capture", "runtime", "optimize", "litert", "onnx", "entry", ".", "worker"]
ORDER = [*WITHOUT_LIBTORCH[:2], "api", *WITHOUT_LIBTORCH[2:], *WITH_LIBTORCH]
NAMES = sorted(path.relative_to(HEADERS).as_posix() for path in HEADERS.rglob("*.hpp"))
LIBTORCH = {"torch", "ATen", "c10", "caffe2"}
OPT_IN = {"nlohmann", "zip.h", "onnx", "onnxruntime_cxx_api.h", "sqlite3.h", "openssl", "catch2"}


def folder_of(name):
    return name.split("/")[0] if "/" in name else "."


def includes_of(name):
    return re.findall(r"^#include <(.+)>", (HEADERS / name).read_text(), re.MULTILINE)


@functools.cache
def libraries_of(name):
    """A cycle of includes would recurse without end, and so fail."""
    found = set()
    for include in includes_of(name):
        first, _, rest = include.partition("/")
        found |= libraries_of(rest) if first == "layerprof" else {first}
    return found


def test_includes_run_toward_the_core():
    backwards = [
        (name, include)
        for name in NAMES
        for include in includes_of(name)
        if include.startswith("layerprof/")
        and ORDER.index(folder_of(include.partition("/")[2])) > ORDER.index(folder_of(name))
    ]
    assert backwards == []


def test_libtorch_stays_out_where_it_is_not_needed():
    plain = (
        *(folder + "/" for folder in WITHOUT_LIBTORCH),
        "capture/attribution/",
        "core.",
        "json.",
        "xlsx.",
        "graphviz.",
        "jobs.",
        "catch2.",
    )
    assert libraries_of("entry/profiler.hpp") & LIBTORCH
    assert [
        name for name in NAMES if name.startswith(plain) and libraries_of(name) & LIBTORCH
    ] == []


def test_the_umbrella_needs_only_libtorch_and_fmt():
    assert libraries_of("onnx.hpp") & OPT_IN
    assert libraries_of("layerprof.hpp") & OPT_IN == set()


def test_the_declarations_come_without_the_definitions():
    for umbrella in ("core.hpp", "layerprof.hpp"):
        always = (HEADERS / umbrella).read_text().partition("#if")[0]
        assert set(re.findall(r"<layerprof/(\w+)[/.]", always)) == {"api", "core"}
