"""Nothing is public by accident: each name and flag is in a test that later releases keep."""

import re
import subprocess

from support import ROOT, layerprof

HEADERS = ROOT / "include" / "layerprof"


def words_of(pattern, word):
    return {found for path in ROOT.glob(pattern) for found in re.findall(word, path.read_text())}


def public_code():
    """The headers without their comments, their details and their classes' private parts."""
    text = "\n".join(path.read_text() for path in sorted(HEADERS.rglob("*.hpp")))
    for hidden in (
        r"^namespace ([\w:]*detail[\w: ]*?) \{$.*?^\}  // namespace \1$",
        r"^ (?:private|protected):$.*?(?=^\};)",
        r" *//[^\n]*",
    ):
        text = re.sub(hidden, "", text, flags=re.MULTILINE | re.DOTALL)
    return text


def public_functions():
    return re.findall(r"^[a-zA-Z\[][^(={;\n]* (\w+)\(", public_code(), re.MULTILINE)


def public_members():
    """Yields each class's name with a method's, or with a field's and its type."""
    classes = r"^(?:struct|class) (?:\S+ )??(\w+)(?: final)?(?: :[^{]+)? \{$(.*?)^\};"
    field = r"^  (?!friend|return|using|enum)(\w[^={};]*?)\s+(\w+)(?:\{[^;]*\}| = [^;]+)?;"
    for owner, body in re.findall(classes, public_code(), re.MULTILINE | re.DOTALL):
        for kind, name in re.findall(field, body, re.MULTILINE):
            if kind.count("(") == kind.count(")") and not kind.endswith(")"):
                yield owner, name, kind
        for name in re.findall(r"^  (?!friend)\S[^(={;<\n]*(?:<.*>&?)? ([a-z_]+)\(", body, re.M):
            yield owner, name, None


def enumerators():
    for owner, body in re.findall(r"enum class (\w+) :[^{]+\{([^}]+)\}", public_code()):
        yield from (f"{owner}::{name}" for name in re.findall(r"\w+", body))


def flags_of(*command):
    text = layerprof(*command, "--help").stdout
    yield from re.findall(r"(?<![\w-])--[a-z-]+", text)
    for name in re.findall(
        r"^  (\w+)", text.partition("SUBCOMMANDS:")[2].split("\n\n")[0], re.MULTILINE
    ):
        yield name
        yield from flags_of(*command, name)


def test_every_public_function_is_promised():
    # The first is how `to_string` finds an enumeration's names.
    assert set(public_functions()) - words_of("tests/compatibility/*.cpp", r"lp::(\w+)") == {
        "choices_of"
    }


def test_every_public_member_is_promised():
    named = words_of("tests/compatibility/*.cpp", r"(?=\b(\w+::\w+))")
    called = words_of("tests/compatibility/*.cpp", r"\.(\w+)\(")
    members = list(public_members())
    assert {("Layer", "name", "std::string"), ("Program", "notes", None)} <= set(members)
    assert {name for _, name, kind in members if not kind} - called == {"operator"}
    # These two are of types in `detail`.
    assert {f"{owner}::{name}" for owner, name, kind in members if kind} - named == {
        "Runnable::runtime",
        "Runnable::forward",
    }
    assert set(enumerators()) - named == set()


def test_the_compiled_library_has_all_that_is_declared():
    declared = words_of(
        "include/layerprof/api/**/*.hpp",
        r"LAYERPROF_API (?:std::function<.*?> )?[^(;#]*?([~\w]+)\(",
    )
    archives = [ROOT / "build" / f"liblayerprof_compiled{part}.a" for part in ("", "_core")]
    symbols = subprocess.check_output(["nm", "--demangle", "--defined-only", *archives], text=True)
    defined = re.findall(r"layerprof::(?:\w+::)*([~\w]+)(?:\[abi:cxx11\])?\(", symbols)
    assert "format_summary" in declared
    assert declared - set(defined) == set()


def test_every_command_and_flag_is_promised():
    found = set(flags_of())
    assert {"--time-limit", "upload"} <= found
    assert found - words_of("tests/outside/test_promised_*.py", r"[\w-]+") == {"--help"}
