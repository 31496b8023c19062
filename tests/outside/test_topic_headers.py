"""Each header that users include is whole by itself, and leaves out the other topics."""

import functools
import re

import pytest
from support import ROOT

HEADERS = ROOT / "include" / "layerprof"
# These two have no functions of their own to give.
TOP = sorted({path.name for path in HEADERS.glob("*.hpp")} - {"compiled.hpp", "scope_layers.hpp"})


@functools.cache
def reached_from(name):
    text = (HEADERS / name).read_text()
    return {name}.union(*map(reached_from, re.findall(r"^#include <layerprof/(.+)>", text, re.M)))


def names_in(headers, pattern):
    return {name for each in headers for name in re.findall(pattern, (HEADERS / each).read_text())}


@pytest.mark.parametrize("header", TOP)
def test_a_header_defines_what_it_declares(header):
    reached = reached_from(header)
    declared = names_in(reached, r"LAYERPROF_API (?:std::function<.*?> )?[^(;#]*?(\w+)\(")
    defined = names_in(reached, r"\binline (?:std::function<.*?> )?[^(;#{]*?(\w+)\(")
    assert "format_summary" in declared
    assert declared - defined == set()


def test_a_profile_needs_no_variants_diagnosis_or_calibration():
    folders = {name.rpartition("/")[0] for name in reached_from("profile.hpp")}
    others = {"variants", "workflows/calibrate", "workflows/diagnose", "workflows/generate"}
    assert others <= {name.rpartition("/")[0] for name in reached_from("layerprof.hpp")}
    assert folders & others == set()
