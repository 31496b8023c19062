"""Completion in the real bash, zsh and fish, the man page in groff and mandoc, and the install."""

import os
import pty
import re
import select
import shutil
import subprocess
import termios
import time

import pytest
from support import BIN, FIXTURES, ROOT, layerprof, program, result

SHELLS = ["bash", "zsh", "fish"]
# Each defines a `layerprof` that prints its arguments, loads the script, and shows a prompt.
START = {
    "bash": """layerprof() { printf '<%s>' "$@"; echo ' ran'; }
        source "$SCRIPTS/layerprof"; PS1='ready> '""",
    "zsh": """layerprof() { printf '<%s>' "$@"; echo ' ran'; }
        fpath=("$SCRIPTS" $fpath); autoload compinit; compinit -u
        LISTMAX=1000; PS1='ready> '""",
    "fish": """function layerprof; printf '<%s>' $argv; echo ' ran'; end
        set fish_complete_path $SCRIPTS; source $SCRIPTS/layerprof.fish
        function fish_prompt; echo 'ready> '; end""",
}
SCRIPT_NAMES = {"bash": "layerprof", "zsh": "_layerprof", "fish": "layerprof.fish"}


def run(*command, **options):
    """The output of a program, which must neither fail nor warn."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr + done.stdout
    return done.stdout


class Shells:
    """Runs shells that have loaded some scripts, in a folder with a few files."""

    def __init__(self, home, script_of):
        self.home, self.folder = home, home / "work"
        (self.folder / "reports").mkdir(parents=True)
        for name in ("my model.pt2", "zebra.onnx", "board.json", "report.txt", "reports/old.json"):
            (self.folder / name).touch()
        for shell, name in SCRIPT_NAMES.items():
            (home / name).write_text(script_of(shell))
        (home / ".bashrc").write_text(START["bash"])
        (home / ".zshrc").write_text(START["zsh"])
        # Without this folder, fish starts to read all man pages in the background.
        (home / ".local/share/fish/generated_completions").mkdir(parents=True)
        self.variables = {"HOME": str(home), "SCRIPTS": str(home), "PATH": os.defpath}
        self.variables |= {"TERM": "dumb", "LANG": "C.UTF-8"}

    def screen(self, shell, keys):
        """Types `layerprof`, the keys and Enter into a terminal, and returns all that it shows."""
        flags = {"bash": [], "zsh": ["-d"], "fish": ["-C", START["fish"]]}[shell]
        command = [program("setsid"), "--ctty", program(shell), *flags, "-i"]
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(ours, (200, 400))
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        process = subprocess.Popen(command, cwd=self.folder, env=self.variables, **streams)

        def read_until(end):
            """The limit only keeps a broken test from hanging."""
            shown, limit = b"", time.monotonic() + 60
            while end not in shown:
                assert time.monotonic() < limit, shown
                if select.select([ours], [], [], 1)[0]:
                    shown += os.read(ours, 65536)
            return shown.decode()

        try:
            read_until(b"ready>")
            os.write(ours, f"layerprof {keys}\n".encode())
            return read_until(b"> ran")
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)

    def arguments(self, shell, keys):
        """What the command is run with after these keys."""
        return re.search(r"<([^\r\n]*)> ran", self.screen(shell, keys))[1].split("><")

    def offered(self, line):
        """All that fish offers at the end of a line, each with its description."""
        script = START["fish"] + "\ncomplete -C $argv[1]"
        text = run(
            program("fish"), "-c", script, f"layerprof {line}", cwd=self.folder, env=self.variables
        )
        return dict(row.partition("\t")[::2] for row in text.splitlines())


@pytest.fixture(scope="module")
def shells(tmp_path_factory):
    return Shells(
        tmp_path_factory.mktemp("home"), lambda name: layerprof("completion", name).stdout
    )


# The keys, and the last argument that they must give. A "|" stands for the Tab key.
TYPED = [
    ("prof|", "profile"),
    ("job subm|", "submit"),
    ("job submit m --time-l|", "--time-limit"),
    ("profile m --by-sh|", "--by-shape"),
    ("profile m --mode cb|", "cba"),
    ("profile m --mode=cb|", "--mode=cba"),
    ("profile m --metrics speed,mem|", "speed,memory"),
    ("profile m --metrics=speed,mem|", "--metrics=speed,memory"),
    ("profile m --metrics spe|\b,mem|", "speed,memory"),
    ("compare m --variants fp32,fold-bn+stat|", "fp32,fold-bn+static-int8"),
    ("profile zoo:resn|", "zoo:resnet18"),
    ("profile zoo|lst|", "zoo:lstm"),
    ("estimate zoo:mlp --target rtx-4090@py|", "rtx-4090@pytorch"),
    ("estimate zoo:mlp --target=t4@pytorch,l4@to|", "--target=t4@pytorch,l4@torch-compile"),
    ("estimate m --target t4,boa|", "t4,board.json"),
    ("estimate m --target t4,reports|ol|", "t4,reports/old.json"),
    ("targets t4 l4 coral|", "coral-edge-tpu"),
    ("completion fi|", "fish"),
    # The values of flags are not counted as arguments, however bash splits them.
    ("sweep --input ids=1x8:int64 --energy bat|", "batch"),
    ("sweep --target=t4@pytorch batch zoo:ls|", "zoo:lstm"),
    ("job submit m --device local coral|", "coral-edge-tpu"),
    ("job submit --device local zoo:ls|", "zoo:lstm"),
    ("profile m --device cud|", "cuda"),
    ("profile my|", "my model.pt2"),
    ("profile my\\ m|", "my model.pt2"),
    ("profile 'my m|", "my model.pt2"),
    ("profile ze|", "zebra.onnx"),
    ("diff reports/ol|", "reports/old.json"),
    ("profile m --json=boa|", "--json=board.json"),
    ("profile m --charts repo|x", "reports/x"),
    # Nothing is offered for these.
    ("profile m --top boa|", "boa"),
    ("profile --top boa|", "boa"),
    ("profile --mode zoo:ls|", "zoo:ls"),
    ("job submit m coral|", "coral"),
    ("job wor|", "wor"),
    ("params m --back|", "--back"),
]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(("keys", "last"), TYPED)
def test_the_tab_key(shells, shell, keys, last):
    completed = shells.arguments(shell, keys.replace("|", "\t"))[-1]
    # Zsh writes "=" after a flag that takes a value.
    assert completed.removesuffix("=") == last


@pytest.mark.parametrize("shell", SHELLS)
def test_completion_in_the_middle_of_a_line(shells, shell):
    back = "\x02" * len(" --tree")
    completed = shells.arguments(shell, f"profile zoo:resn --tree{back}\t")
    assert completed == ["profile", "zoo:resnet18", "--tree"]


def test_the_script_for_zsh_can_be_sourced_too(shells, tmp_path):
    sourcing = Shells(tmp_path, lambda name: (shells.home / SCRIPT_NAMES[name]).read_text())
    start = START["zsh"].replace('fpath=("$SCRIPTS" $fpath); ', "")
    (tmp_path / ".zshrc").write_text(start + '\nsource "$SCRIPTS/_layerprof"')
    assert sourcing.arguments("zsh", "job subm\t") == ["job", "submit"]


@pytest.mark.parametrize(
    "line",
    [
        "profile zoo:mlp --metrics",
        "profile zoo:mlp --mode",
        "profile zoo:mlp --hide",
        "profile zoo:mlp --ops --sort",
        "job submit zoo:mlp --onnx-opt",
        "job submit zoo:mlp --precision",
        "job submit zoo:mlp --compile",
        "job list --state",
        "compare zoo:mlp --variants",
        "diagnose zoo:mlp --skip",
        "generate zoo:decoder --weights",
    ],
)
def test_the_words_on_offer_are_those_that_the_command_takes(shells, store, line):
    refusal = layerprof(*line.split(), "xyz", status=2).stderr
    choices = re.search(r"Choose from: (.*)\.", refusal)[1].split(", ")
    offered = [word for word in shells.offered(line + " ") if not (shells.folder / word).exists()]
    assert sorted(offered) == sorted(choices)


def test_the_sweeps_on_offer_are_those_that_the_command_takes(shells):
    refusal = layerprof("sweep", "xyz", "zoo:mlp", status=2).stderr
    choices = re.search(r"Choose from: (.*)\.", refusal)[1].split(", ")
    assert sorted(shells.offered("sweep ")) == sorted(choices)


def test_every_target_is_on_offer_with_only_its_own_stacks(shells):
    offered = set(shells.offered("targets "))
    assert {target["name"] for target in result("targets")["targets"]} <= offered
    assert {name for name in offered if name.startswith(("t4@", "snapdragon-8-elite@"))} == {
        "t4@pytorch",
        "t4@torch-compile",
        "snapdragon-8-elite@qnn",
    }


def flags_by_command(*command):
    """Yields each command that --help lists, with its flags."""
    text = layerprof(*command, "--help").stdout
    children = re.findall(r"^  (\w+)", text.partition("SUBCOMMANDS:")[2].split("\n\n")[0], re.M)
    if not children:
        yield " ".join(command), set(re.findall(r"^ {1,12}(--[a-z-]+)", text, re.M))
    for child in children:
        yield from flags_by_command(*command, child)


def rendered(page):
    plain = ["-Tutf8", "-P-cbou"]
    return run(program("groff"), "-man", "-ww", *plain, input=page)


def test_completion_and_the_page_have_every_flag_of_every_command(shells):
    sections = re.split(r"^   layerprof (.+)\n", rendered(layerprof("man").stdout), flags=re.M)
    sections = dict(zip(sections[1::2], sections[2::2], strict=True))
    commands = dict(flags_by_command())
    assert "--time-limit" in commands["job submit"]
    assert sections.keys() == commands.keys()
    for command, flags in commands.items():
        offered = shells.offered(command + " --")
        assert offered.keys() == flags | {"--help"}, command
        assert all(offered.values()), command
        assert flags <= set(re.findall(r"^ {7}(--[a-z-]+)", sections[command], re.M)), command
    assert "Default: 17." in " ".join(sections["export"].split())


def test_the_page_is_clean_and_fits_a_terminal():
    page = layerprof("man").stdout
    assert run(program("mandoc"), "-Tlint", input=page) == ""
    assert max(map(len, rendered(page).splitlines())) <= 80


def test_the_page_names_every_variable_that_the_library_reads():
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.hpp"))
    read = set(re.findall(r'(?:variable|user_folder)\("(LAYERPROF_\w+)', headers))
    assert set(re.findall(r"^\.B (LAYERPROF_\w+)", layerprof("man").stdout, re.M)) == read


def test_a_reproducible_build_sets_the_date_of_the_page():
    page = layerprof("man", env=os.environ | {"SOURCE_DATE_EPOCH": "86400"}).stdout
    assert page.startswith(".TH LAYERPROF 1 1970-01-02 ")
    refused = layerprof("man", env=os.environ | {"SOURCE_DATE_EPOCH": "soon"}, status=2)
    assert "SOURCE_DATE_EPOCH" in refused.stderr


def test_a_full_disk_is_an_error():
    full = ["sh", "-c", '"$@" >/dev/full', "sh"]
    assert "cannot write" in layerprof("completion", "zsh", within=full, status=2).stderr


ODD = r""".SH it's "so" $HOME $(touch ran) `touch ran` [a]: b \fB \\ \ %d ~ ^ -- * {x,y} \ end"""
ODD_WORD = "odd:$(touch${IFS}ran)`x`'\"[\\]*"
# No real description has all of these characters, so a small program gives them to the writers.
WRITER = f"""
#include <iostream>
#include "cli/shell/bash.hpp"
#include "cli/shell/fish.hpp"
#include "cli/shell/man.hpp"
#include "cli/shell/zsh.hpp"
using namespace cli::shell;
int main(int, char** argv) {{
  const std::string odd = R"x({ODD})x", what = argv[1];
  const Parameter flag{{.name = "--odd", .placeholder = "A:B", .description = odd,
                       .values = {{.words = {{R"x({ODD_WORD})x", "plain"}}}}}};
  const Parameter other{{.name = "--other", .description = "Other"}};
  const Command one{{.name = "one", .path = "layerprof one", .description = odd,
                    .groups = {{{{.flags = {{flag, other}}}}}}}};
  const Command two{{.name = "two", .path = "layerprof two", .description = "Two"}};
  const Command root{{.name = "layerprof", .path = "layerprof", .description = "Odd",
                     .commands = {{one, two}}}};
  std::cout << (what == "bash" ? bash_completion(root) : what == "zsh" ? zsh_completion(root)
                : what == "fish" ? fish_completion(root) : man_page(root, "1", "2000-01-01"));
}}
"""


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    path = tmp_path_factory.mktemp("writer") / "writer"
    compiler = os.environ.get("CXX") or program("c++")
    run(compiler, "-std=c++20", f"-I{ROOT}/examples", "-x", "c++", "-", "-o", path, input=WRITER)
    return lambda what: run(path, what)


def test_descriptions_stay_text_in_the_shells(writer, tmp_path):
    odd = Shells(tmp_path, writer)
    assert odd.offered("")["one"] == ODD
    assert odd.offered("one --")["--odd"] == ODD
    assert ODD in odd.screen("zsh", "\t")
    assert ODD in odd.screen("zsh", "one --o\t")
    for shell in SHELLS:
        assert odd.arguments(shell, "one --odd pl\t")[-1] == "plain"
    for shell in ("zsh", "fish"):
        assert odd.arguments(shell, "one --odd od\t")[-1] == ODD_WORD
    assert not (odd.folder / "ran").exists()


def test_descriptions_stay_text_in_the_page(writer):
    # It describes the command in the list and in its section, and then the flag.
    assert " ".join(rendered(writer("man")).split()).count(ODD) == 3


def installed(folder, command, *flags):
    """Installs from a project that has only this command, and returns the files by their paths."""
    cmake, source, build = program("cmake"), folder / "the source", folder / "the build"
    source.mkdir()
    (source / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(layerprof NONE)
        set(CMAKE_SIZEOF_VOID_P 8)  # Without a compiler, GNUInstallDirs warns that it is unknown.
        add_executable(layerprof_cli IMPORTED)
        set_target_properties(layerprof_cli PROPERTIES IMPORTED_LOCATION "{command}")
        include("{ROOT}/cmake/shell_files.cmake")""")
    run(
        cmake,
        "-G",
        "Ninja",
        f"-DCMAKE_MAKE_PROGRAM={program('ninja')}",
        "-S",
        source,
        "-B",
        build,
        *flags,
    )
    stage = folder / "the stage"
    variables = os.environ | {"DESTDIR": str(stage)}
    run(cmake, "--install", build, "--prefix", "/opt/my tools", env=variables)
    files = [path for path in stage.rglob("*") if path.is_file()]
    return {str(path.relative_to(stage)): path.read_text() for path in files}


def test_the_install_puts_each_file_in_its_place(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    places = {
        "man/man1/layerprof.1": ["man"],
        "bash-completion/completions/layerprof": ["completion", "bash"],
        "zsh/site-functions/_layerprof": ["completion", "zsh"],
        "fish/vendor_completions.d/layerprof.fish": ["completion", "fish"],
    }
    assert installed(tmp_path, BIN / "layerprof") == {
        f"opt/my tools/share/{place}": layerprof(*words).stdout for place, words in places.items()
    }


def test_the_install_fails_if_the_command_does(tmp_path):
    with pytest.raises(AssertionError, match="execute_process"):
        installed(tmp_path, program("false"))


def test_a_cross_compiled_command_is_not_run(tmp_path):
    assert installed(tmp_path, program("false"), "-DCMAKE_SYSTEM_NAME=Linux") == {}


def test_a_file_or_a_job_after_the_devices_is_not_a_device(store, tmp_path):
    model = shutil.copy(FIXTURES / "net.pt2", tmp_path / "a,b.pt2")
    (first,) = result("job", "submit", "--device", "t4", model, "--wait")["jobs"]
    (again,) = result("job", "rerun", "--device", "l4", first["id"], "--wait")["jobs"]
    assert [job["device"] for job in (first, again)] == ["t4", "l4"]


@pytest.mark.parametrize("devices", ["--device t4", "--device t4,l4", "--device t4 --device l4"])
def test_the_only_word_of_a_device_flag_is_never_the_model(store, devices):
    refused = layerprof("job", "submit", *devices.split(), "--wait", status=2)
    assert "MODEL is required" in refused.stderr
