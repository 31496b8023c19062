"""The tokens of the user's own code, in a preprocessor's output."""

from __future__ import annotations

import re
from collections.abc import Iterator

MARKER = re.compile(r'^# \d+ "(.*)"((?: \d)*)\r?$', re.MULTILINE)
TOKEN = re.compile(
    r"""^[ \t]*\#.*$
    | (?:u8|[uUL])?R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \.?\d(?:[eEpP][+-]|[\w.'])* | [\w$\x80-\xff]+ | -> | :: | \.\.\. | [^\s]""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)
NAME = re.compile(r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
LAYERPROF = re.compile(r"(.*/layerprof/)api/linkage\.hpp$")
LIBTORCH = re.compile(r"/(?:torch/csrc|ATen|c10)/")
# Through these go `relu(x)` and every AnyModule.
HOLDERS = ("/torch/nn/pimpl.h", "/torch/nn/modules/container/any_module_holder.h")
CLOSERS = {"(": ")", "[": "]", "{": "}"}


def own_stretches(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yields where each starts and ends, and whether it is LibTorch's code for calling a layer."""
    markers = list(MARKER.finditer(text))
    roots = tuple({found[1] for each in markers if (found := LAYERPROF.match(each[1]))})
    # A system header's macro brings that flag into any file, so the first marker decides.
    is_own: dict[str, bool] = {}
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    for marker, end in zip(markers, ends):
        file = marker[1]
        if file not in is_own:
            is_own[file] = not ("3" in marker[2] or LIBTORCH.search(file) or file.startswith(roots))
        if is_own[file] or file.endswith(HOLDERS):
            yield marker.end(), end, not is_own[file]


def is_name(word: str) -> bool:
    return NAME.fullmatch(word) is not None


class Tokens:
    def __init__(self, text: str) -> None:
        self.words: list[str] = []
        self.places: list[int] = []
        self.in_holder: list[bool] = []
        for start, end, in_holder in own_stretches(text):
            for found in TOKEN.finditer(text, start, end):
                if not found[0].lstrip().startswith("#"):
                    self.words.append(found[0])
                    self.places.append(found.start())
                    self.in_holder.append(in_holder)
        self.partners: dict[int, int] = {}
        opened = []
        for at, word in enumerate(self.words):
            if word in CLOSERS:
                opened.append(at)
            elif opened and word == CLOSERS[self.words[opened[-1]]]:
                self.partners[at] = opened.pop()
                self.partners[self.partners[at]] = at

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ";"

    def after(self, at: int) -> int:
        """The next token, past the brackets that this one may open."""
        return max(at, self.partners.get(at, at)) + 1

    def angle_partner(self, at: int) -> int | None:
        """The other end of a template's arguments, if this `<` or `>` may be one end."""
        step = 1 if self[at] == "<" else -1
        depth = 0
        while self[at] != ";":
            depth += {"<": step, ">": -step}.get(self[at], 0)
            if depth == 0:
                return at
            if (self.partners.get(at, at) - at) * step < 0:
                return None
            at = self.partners.get(at, at) + step
        return None

    def outermost(self, start: int, end: int) -> Iterator[int]:
        """The tokens of a declaration that are in no brackets, with those that open some."""
        while start < end:
            yield start
            closer = self.angle_partner(start) if self[start] == "<" else None
            start = self.after(start) if closer is None else closer + 1

    def text(self, start: int, end: int) -> str:
        """`>>` and `&&` are two tokens here, so neighbours stay as close as they were."""
        return "".join(
            " " * (self.places[at] > self.places[at - 1] + len(self[at - 1])) + self[at]
            for at in range(start, end)
        )
