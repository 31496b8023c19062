"""The examples, and the command among them, use only what any user's program may."""

import re

from support import ROOT

SOURCES = sorted((ROOT / "examples").rglob("*.?pp"))


def lines_with(pattern):
    assert ROOT / "examples" / "cli" / "main.cpp" in SOURCES
    return [
        f"{path.relative_to(ROOT)}: {line}"
        for path in SOURCES
        for line in path.read_text().splitlines()
        if re.search(pattern, line.partition("//")[0])
    ]


def test_no_example_names_a_detail():
    assert lines_with(r"\bdetail\b") == []


def test_no_example_reaches_a_detail_through_a_public_type():
    assert lines_with(r"(\.|->)runtime\b|\b(choices_of|data_of|maker_of)\b") == []


def test_the_examples_include_only_top_level_headers():
    assert lines_with(r"#\s*include.*layerprof/.*/") == []
