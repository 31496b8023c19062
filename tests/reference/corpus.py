"""Holds layerprof's parameters and MACs against Python's, over files that others' code wrote.

    python3 tests/reference/corpus.py make     # slow; keeps its files, and goes on where it stopped
    python3 tests/reference/corpus.py check

Each figure must equal its reference, after the conventions of docs/reference/counting.md are
applied to that by arithmetic, or else carry a caveat that points toward the reference. There is no
tolerance.
"""

import argparse
import collections
import json
import os
import subprocess
import sys
from pathlib import Path

from common import ROOT

# The scripts in corpus_makers, with run.sh's flags for the environment of each.
MAKERS = {"vision": [], "language": ["--today"], "dynamo": ["--today"], "published": ["--today"]}
# From best to worst. A file has the worse of its two figures' verdicts.
VERDICTS = EXACT, CONVENTION, CAVEAT, REFUSED, WRONG = (
    "exact",
    "by a convention",
    "with a caveat",
    "refused",
    "wrong",
)


def cache_folder():
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("LAYERPROF_CACHE") or user_cache / "layerprof").resolve() / "corpus"


def make(options):
    run = ROOT / "tests" / "reference" / "run.sh"
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    failed = False
    for maker, flags in MAKERS.items():
        words = [run, *flags, f"corpus_makers/{maker}.py", cache_folder(), options.filter]
        failed |= subprocess.run(words, env=environment).returncode != 0
    return 1 if failed else 0


def read_cached(name):
    try:
        return (cache_folder() / name).read_text()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing. Run `corpus.py make` first.")


def judge(name, profile, reference):
    """The verdict on one figure, and the reason for it."""
    got, conventions = profile["totals"][name], reference["conventions"]
    wanted = reference["plain"] + sum(conventions.values())
    caveats = [each for each in profile.get("caveats", []) if name in each["figures"]]
    said = ", ".join(sorted({f"{each['kind']} ({each['certainty']})" for each in caveats}))
    if got != wanted:
        excuses = {"uncertain", "at-least" if got < wanted else "at-most"}
        excused = any(each["certainty"] in excuses for each in caveats)
        reason = f"{name} {got:,}, not {wanted:,} ({got - wanted:+,}); {said or 'no caveat'}"
        return CAVEAT if excused else WRONG, reason
    if caveats:
        return CAVEAT, f"{name} equal; {said}"
    if conventions:
        return CONVENTION, "; ".join(f"{name} {n:+,}: {why}" for why, n in conventions.items())
    return EXACT, ""


def check_file(options, record):
    words = [options.command, "profile", record["file"], *record["flags"]]
    words += ["--metrics", options.metrics, "--threads", "1", "--json", "-"]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != 0:
        return REFUSED, [f"exit {done.returncode}: {done.stderr.strip()[-400:]}"]
    profile = json.loads(done.stdout)
    verdicts, reasons = zip(
        *(judge(name, profile, record[name]) for name in ("params", "macs")), strict=True
    )
    return max(verdicts, key=VERDICTS.index), [reason for reason in reasons if reason]


def print_tally(tally):
    """As a Markdown table, for docs/benchmarks.md."""
    print("\n| Group | Files | " + " | ".join(each.capitalize() for each in VERDICTS) + " |")
    print("|---" * (len(VERDICTS) + 2) + "|")
    for group, counts in tally.items():
        cells = [group, counts.total(), *(counts[verdict] for verdict in VERDICTS)]
        print("| " + " | ".join(map(str, cells)) + " |")


def check(options):
    names = [name for maker in MAKERS for name in read_cached(f"{maker}.txt").split()]
    records = {n: json.loads(read_cached(f"{n}.json")) for n in names if options.filter in n}
    if not records:
        sys.exit(f"No GROUP/NAME contains '{options.filter}'.")
    tally = collections.defaultdict(collections.Counter)
    for name, record in records.items():
        verdict, reasons = check_file(options, record)
        tally[name.partition("/")[0]][verdict] += 1
        print(f"{name}: {verdict}", *reasons, sep="\n    ", flush=True)
    everything = sum(tally.values(), collections.Counter())
    print_tally(tally | {"All": everything})
    return 1 if everything[REFUSED] or everything[WRONG] else 0


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stage", choices=("make", "check"))
    parser.add_argument("--filter", default="", help="only where GROUP/NAME contains this text")
    parser.add_argument("--command", default=ROOT / "build" / "bin" / "layerprof", help="to check")
    parser.add_argument("--metrics", default="size,compute", help="add memory to force a run")
    options = parser.parse_args()
    return make(options) if options.stage == "make" else check(options)


if __name__ == "__main__":
    sys.exit(main())
