"""What the tests that need other programs share."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
FIXTURES = ROOT / "tests" / "fixtures"
CRASH = BIN / "libcrash.so"
FOREVER = ("--warmup", 2_000_000_000)

# Each with how a report shows it.
ODD_NAMES = {
    "=1+1": "=1+1",
    "</script><img src=x onerror=alert(1)>": "</script><img src=x onerror=alert(1)>",
    'say "a,b"; it\'s': 'say "a,b"; it\'s',
    "bell\x07\nline": "bell\\x07\\x0aline",
    "层 слой ✓": "层 слой ✓",
    "back\\N &amp; {x|y} <!--": "back\\N &amp; {x|y} <!--",
    "a\u202eb\u2066c": "a\\xe2\\x80\\xaeb\\xe2\\x81\\xa6c",
    "\ufffe": "\\xef\\xbf\\xbe",
}


def skip(reason):
    if os.environ.get("LAYERPROF_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    for name in names:
        if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
            return path
    return skip(f"{names[0]} is not installed")


def runtime(name):
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = (
        Path(os.environ.get("LAYERPROF_CACHE") or Path(cache) / "layerprof") / "runtimes" / name
    )
    return folder if folder.exists() else skip(f"{name} is not there: ./dev fetch {name}")


def layerprof(*arguments, status=0, within=(), **options):
    command = [*within, BIN / "layerprof", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stderr + done.stdout[:2000]
    return done


def read_json(path):
    return json.loads(path.read_text())


def result(*arguments, **options):
    return json.loads(layerprof(*arguments, "--json", "-", **options).stdout)


def submit(*arguments, **options):
    return result("job", "submit", *arguments, **options)["jobs"][0]["id"]


def wait_until(condition):
    """The limit only keeps a broken test from hanging."""
    limit = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.05)


def wait_for_state(job, state, **options):
    def reached():
        now = result("job", "show", job, **options)
        assert now["state"] == state or "finished_s" not in now, now
        return now["state"] == state

    wait_until(reached)
    return result("job", "show", job, **options)
