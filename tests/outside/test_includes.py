"""Includes run one way, and LibTorch stays out of the folders that do without it."""

import functools
import re

from support import ROOT

HEADERS = ROOT / "include" / "layerprof"
# Each may include those before it. The headers that users include are ".".
ORDER = [
    "support",
    "result",
    "cost",
    "api",
    "measure",
    "analysis",
    "estimate",
    "gates",
    "report",
    "observe",
    "graph",
    "runtime",
    "variants",
    "jobs",
    "workflows",
    ".",
]
WITH_LIBTORCH = {"api", "observe", "graph", "runtime", "variants", "workflows", "."}
# A file's namespace under `detail` is its top folder's name, but for these.
OWN_NAMESPACES = {
    "runtime/aot/": "aot",
    "runtime/exported/": "exported",
    "runtime/litert/": "litert",
    "runtime/native/": "native",
    "runtime/onnx/": "onnx_file",
    "runtime/substitutes/": "substitutes",
    "runtime/torchscript/": "torchscript",
    "variants/onnx/": "onnx_export",
    "jobs/executors/slurm": "slurm",
    "jobs/executors/ssh/": "ssh",
}
NAMES = sorted(path.relative_to(HEADERS).as_posix() for path in HEADERS.rglob("*.hpp"))
LIBTORCH = {"torch", "ATen", "c10", "caffe2"}
OPT_IN = {
    "flatbuffers",
    "reproc++",
    "nlohmann",
    "zip.h",
    "onnx",
    "onnxruntime_cxx_api.h",
    "sqlite3.h",
    "openssl",
    "catch2",
}
PLATFORM_CODE = re.compile(
    r"^#include <(?:sys/.*|(?:cxxabi|dlfcn|fcntl|link|malloc|poll|pthread|sched|signal|spawn"
    r"|ucontext|unistd|unwind|windows)\.h)>"
    r"|^#(?:el)?if.*\b(?:__(?!has_include)\w+|_[A-Z]\w+|NDEBUG)|^#pragma (?!once)"
    r'|\[\[(?:gnu|clang)::|__attribute__|__builtin_|\babi::|"/(?:proc|sys)/',
    re.MULTILINE,
)
# Outside support/platform/, each with its reason.
WITH_PLATFORM_CODE = {
    "jobs/": "a store's locks and a runner's signals are POSIX calls",
    "workflows/job/profile.hpp": "it drops a stored model from the page cache",
}
# These compile on any system. So must all that they include.
PORTABLE = ["layerprof", "json", "load_model", "xlsx", "catch2", "latency_list", "scope_layers"]
NOT_PORTABLE = re.compile(
    r"^#include <(?:sys/.*|(?!zip\.h)\w+\.h)>"
    r'|(?<!linux_path\()"/(?:proc|sys|dev|tmp)\b'
    r"|(?<![\w.>:])(?:dl(?:open|sym|addr|close|error)|m(?:un)?map|malloc_trim|mallopt|getrusage"
    r"|getpid|sched_\w+|(?:get|set|make|swap)context|isatty|fileno|fork|popen|mkd?s?temp|(?:un)?setenv|sysconf"
    r"|usleep|(?:gm|local)time_r|posix_\w+|_Unwind_\w+)\("
    r"|\b(?:ssize_t|M_PI|abi::|at_quick_exit|jthread)"
    # <windows.h> makes macros of these.
    r"|\b(?:near|far|small|interface|ERROR|IN|OUT|OPTIONAL|DELETE)\b",
    re.MULTILINE,
)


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
        *(folder + "/" for folder in set(ORDER) - WITH_LIBTORCH),
        "observe/attribution/",
        "core.",
        "json.",
        "xlsx.",
        "graphviz.",
        "jobs.",
        "catch2.",
    )
    assert libraries_of("workflows/profile.hpp") & LIBTORCH
    assert [
        name for name in NAMES if name.startswith(plain) and libraries_of(name) & LIBTORCH
    ] == []


def test_the_umbrella_needs_only_libtorch_and_fmt():
    assert libraries_of("onnx.hpp") & OPT_IN
    assert libraries_of("layerprof.hpp") & OPT_IN == set()


def test_the_declarations_come_without_the_definitions():
    # These two have little code, which is always inline.
    top = {name for name in NAMES if folder_of(name) == "."} - {"catch2.hpp", "graphviz.hpp"}
    always = "".join((HEADERS / name).read_text().partition("#if")[0] for name in top)
    assert set(re.findall(r"<layerprof/(\w+)/", always)) == {"support", "api"}


def test_each_folder_has_its_own_namespace():
    strays = []
    # api/ declares what other folders define.
    for name in (name for name in NAMES if folder_of(name) not in ("api", ".")):
        own = [space for start, space in OWN_NAMESPACES.items() if name.startswith(start)]
        opened = re.findall(
            r"^namespace (?:layerprof::)?detail(?:::(?:inline )?(\w+))?",
            (HEADERS / name).read_text(),
            re.MULTILINE,
        )
        strays += [(name, space) for space in opened if [space] != (own or [folder_of(name)])]
    assert strays == []


def test_the_top_level_headers_only_gather():
    top = [name for name in NAMES if folder_of(name) == "."]
    assert "onnx.hpp" in top
    code = re.compile(r"^(?!//|#|$)", re.MULTILINE)
    assert [name for name in top if code.search((HEADERS / name).read_text())] == []


def test_code_for_one_system_or_compiler_is_in_one_folder():
    found = {name for name in NAMES if PLATFORM_CODE.search((HEADERS / name).read_text())}
    assert {"support/platform/compiler.hpp", "support/platform/memory.hpp"} <= found
    outside = {name for name in found if not name.startswith("support/platform/")}
    assert {name for name in outside if not name.startswith(tuple(WITH_PLATFORM_CODE))} == set()


def without_features(name):
    """A header's code as LAYERPROF_PORTABLE leaves it, without comments and most of its strings."""
    kept, hidden = [], []
    for line in (HEADERS / name).read_text().splitlines():
        if line.startswith(("#else", "#elif", "#endif")):
            hidden.pop()
        if line.startswith(("#if", "#else", "#elif")):
            hidden.append(bool(re.match(r"#(?:ifdef |elif defined\()LAYERPROF_HAS_", line)))
        if not any(hidden):
            kept.append(line)
    text = r'R"(\w*)\(.*?\)\1"|\'(?:\\.|[^\'])\'|"(?:\\.|[^"\\])*"|//[^\n]*'
    return re.sub(
        text, lambda it: it[0] if it[0].startswith('"/') else "", "\n".join(kept), flags=re.DOTALL
    )


def test_the_portable_headers_use_a_system_only_behind_its_feature():
    names = [f"{name}.hpp" for name in PORTABLE]
    for name in names:
        own = re.findall(r"^#include <layerprof/(.+)>", (HEADERS / name).read_text(), re.MULTILINE)
        names += set(own) - set(names)
    assert {"support/platform/memory.hpp", "runtime/litert/session.hpp"} <= set(names)
    assert "fork(" in NOT_PORTABLE.findall(without_features("support/platform/process.hpp"))
    found = [(name, use) for name in names for use in NOT_PORTABLE.findall(without_features(name))]
    assert found == []


def test_one_header_decides_the_features():
    defining = [name for name in NAMES if "#define LAYERPROF_HAS_" in (HEADERS / name).read_text()]
    assert defining == ["support/platform/features.hpp"]
    decided = set(re.findall(r"LAYERPROF_HAS_\w+", (HEADERS / defining[0]).read_text()))
    for name in NAMES:
        assert set(re.findall(r"LAYERPROF_HAS_\w+", (HEADERS / name).read_text())) <= decided
