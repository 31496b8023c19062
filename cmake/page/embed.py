"""Writes the headers that hold the HTML page's script and style. `./dev format` runs it.

The headers are committed, so that the library can be used with no build step.
"""

import argparse
import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
ROOT = SOURCES.parents[1]
HEADERS = ROOT / "include" / "layerprof" / "report" / "html"
WIDTH = 100
TEMPLATE = """\
// Generated from {source} by `./dev format`. Edit that file, not this one.
#pragma once

#include <string_view>

namespace layerprof::detail::report {{

inline constexpr std::string_view page_{name} = R"{language}(
{text}
){language}";

}}  // namespace layerprof::detail::report
"""


def compact_script(text: str) -> str:
    """Drops blank lines and lines that are comments."""
    return "\n".join(line for line in text.splitlines() if not re.match(r"\s*(//|$)", line))


def compact_style(text: str) -> str:
    """Drops comments and the formatter's spaces, and fills each line with whole rules."""
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    # The first branch matches a string, whose spaces must stay.
    text = re.sub(r'("[^"]*")|\s*([{};,])\s*|(:)\s+', lambda m: m[1] or m[2] or m[3], text)
    lines = [""]
    for rule in re.findall(r"[^}]+}+", re.sub(r"\n\s*", " ", text.strip()).replace(";}", "}")):
        if len(lines[-1] + rule) > WIDTH:
            lines.append("")
        lines[-1] += rule
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a header is out of date")
    check = parser.parse_args().check
    for name, compact in (("script.js", compact_script), ("style.css", compact_style)):
        source = SOURCES / name
        header = HEADERS / f"{source.stem}.hpp"
        wanted = TEMPLATE.format(
            source=source.relative_to(ROOT).as_posix(),
            name=source.stem,
            language=source.suffix[1:],
            text=compact(source.read_text(encoding="utf-8")),
        )
        if header.exists() and header.read_text(encoding="utf-8") == wanted:
            continue
        if check:
            sys.exit(f"{header.relative_to(ROOT)} differs from {name}; ./dev format writes it anew")
        header.write_text(wanted, encoding="utf-8")


if __name__ == "__main__":
    main()
