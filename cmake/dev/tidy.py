"""Runs clang-tidy in parallel over a compile database that was written for GCC."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

PROJECT_FOLDERS = ("include", "tests", "examples")
QUOTED_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
OPENED_FILE = re.compile(r"\.+ (.+)")  # A line printed by -H: a dot for each level, and the path.
SUPPRESSED_COUNT = re.compile(r"\d+ (warning|error)s? .*generated\.")


@dataclass(frozen=True)
class Unit:
    file: Path
    flags: list[str]

    def sources(self) -> set[Path]:
        """The unit itself and, for one of CMake's unity files, the sources that it gathers."""
        if self.file.parent.name != "Unity":
            return {self.file}
        gathered = QUOTED_INCLUDE.findall(self.file.read_text())
        return {self.file, *((self.file.parent / name).resolve() for name in gathered)}


@dataclass(frozen=True)
class Result:
    unit: Unit
    passed: bool
    report: str
    files_read: set[Path]
    seconds: float


def read_units(tree: Path) -> list[Unit]:
    """One unit for each file, even if several targets compile it."""
    units: dict[Path, Unit] = {}
    for entry in json.loads((tree / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        file = Path(entry["directory"], entry["file"]).resolve()
        # CMake ends each command with "-o OBJECT -c SOURCE".
        units.setdefault(file, Unit(file, words[1 : words.index("-o")]))
    return list(units.values())


def standalone_unit(file: Path, units: list[Unit]) -> Unit:
    """A unit for a file with no command of its own, with every include folder of the others."""
    flags = max(units, key=lambda unit: len(unit.flags)).flags
    folders: dict[str, None] = {}
    for unit in units:
        for previous, flag in zip(["", *unit.flags], unit.flags, strict=False):
            if previous == "-isystem":
                folders["-isystem" + flag] = None
            elif flag.startswith("-I"):
                folders[flag] = None
    language = "c++" if file.suffix == ".cpp" else "c++-header"
    return Unit(file, [*flags, *folders, "-x", language])


def toolchain_flags(compiler: str) -> list[str]:
    """Flags that give Clang the compiler's libstdc++ and sysroot in place of the system's."""

    def run(*args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["env", "LC_ALL=C", compiler, *args],
            input="",
            capture_output=True,
            text=True,
            check=True,
        )

    listing = run("-E", "-v", "-x", "c++", "-").stderr
    listing = listing.split("<...> search starts here:\n")[1].split("End of search list.")[0]
    builtins = Path(run("-print-file-name=include").stdout.strip()).resolve()
    flags = ["-nostdlibinc"]
    for line in listing.splitlines():
        folder = Path(line.strip()).resolve()
        # GCC's intrinsics must not hide Clang's, but omp.h exists only among them.
        flags += ["-idirafter" if folder == builtins else "-isystem", str(folder)]
    return flags


class Linter:
    def __init__(self, clang_tidy: str, compiler: str, root: Path, tree: Path, jobs: int) -> None:
        self.root = root
        self.tree = tree
        self.jobs = jobs
        self.passed = True
        self.files_read: set[Path] = set()
        # Anchored, because LibTorch's headers are in a folder named include too.
        escaped_root = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", str(root))
        self.command = [
            clang_tidy,
            "--quiet",
            f"--config-file={root / '.clang-tidy'}",
            f"--header-filter=^{escaped_root}/({'|'.join(PROJECT_FOLDERS)})/",
        ]
        # The build is the judge of compiler warnings, and Clang does not know all of GCC's.
        self.flags = [*toolchain_flags(compiler), "-w", "-H"]

    def lint(self, units: Iterable[Unit]) -> None:
        with ThreadPoolExecutor(self.jobs) as pool:
            futures = [pool.submit(self.lint_one, unit) for unit in units]
            try:
                for future in as_completed(futures):
                    self.record(future.result())
            finally:
                pool.shutdown(cancel_futures=True)

    def lint_one(self, unit: Unit) -> Result:
        start = time.monotonic()
        process = subprocess.run(
            [*self.command, str(unit.file), "--", *unit.flags, *self.flags],
            cwd=self.tree,
            capture_output=True,
            text=True,
            errors="replace",
        )
        report = process.stdout
        files_read = {unit.file}
        for line in process.stderr.splitlines():
            if opened := OPENED_FILE.fullmatch(line):
                files_read.add((self.tree / opened[1]).resolve())
            elif not SUPPRESSED_COUNT.fullmatch(line):
                report += line + "\n"
        return Result(unit, process.returncode == 0, report, files_read, time.monotonic() - start)

    def record(self, result: Result) -> None:
        self.passed &= result.passed
        self.files_read |= result.files_read
        name = str(result.unit.file).removeprefix(f"{self.root}/")
        verdict = "ok" if result.passed else "FAILED"
        print(f"  {verdict:6} {name} ({result.seconds:.0f} s)", file=sys.stderr)
        print(result.report, end="", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang-tidy", required=True, help="the clang-tidy to run")
    parser.add_argument("--compiler", required=True, help="the GCC that the database is for")
    parser.add_argument("--root", required=True, type=Path, help="the checkout")
    parser.add_argument("--tree", required=True, type=Path, help="folder of the database")
    parser.add_argument("--jobs", default=1, type=int, help="units to lint at once")
    parser.add_argument("--all", action="store_true", help="lint every unit, whatever the files")
    parser.add_argument("files", nargs="*", type=Path, help="sources and headers to cover")
    args = parser.parse_args()

    files = {file.resolve() for file in args.files if file.suffix in (".cpp", ".hpp", ".h")}
    units = read_units(args.tree)
    linter = Linter(args.clang_tidy, args.compiler, args.root, args.tree, args.jobs)
    linter.lint(unit for unit in units if args.all or unit.sources() & files)
    # Parsing LibTorch is the cost, so only a file that no unit has read gets a run of its own.
    linter.lint(standalone_unit(file, units) for file in sorted(files - linter.files_read))
    return 0 if linter.passed else 1


if __name__ == "__main__":
    sys.exit(main())
