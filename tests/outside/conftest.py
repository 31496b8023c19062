import json
import os
import signal
import subprocess

import pytest
from playwright.sync_api import sync_playwright
from ssh_board import Board
from support import ODD_NAMES, ROOT, layerprof, program, read_json, result, runtime


def pytest_configure():
    """A shell's background job ignores interrupts, and would pass that on to the commands here."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _no_slurm(request, monkeypatch):
    """A test sees no Slurm nodes but those of a fleet of its own."""
    if "fleet" not in request.fixturenames:
        monkeypatch.setenv("PATH", str(ROOT / "tests" / "traps" / "no_slurm"), prepend=os.pathsep)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A profile of ResNet-18."""
    path = tmp_path_factory.mktemp("saved") / "resnet.json"
    layerprof("profile", "zoo:resnet18", "--input", "1x3x64x64", "--steps", 5, "--json", path)
    return path


@pytest.fixture(scope="session")
def odd(saved):
    """The same with odd names on its first layers, a module and the model."""
    profile = read_json(saved)
    for layer, name in zip(profile["layers"], ODD_NAMES, strict=False):
        layer["name"] = layer["type"] = name
    profile["model"] = profile["containers"][1]["name"] = " ".join(ODD_NAMES)
    profile["warnings"] = list(ODD_NAMES)
    path = saved.with_name("odd.json")
    path.write_text(json.dumps(profile))
    return path


@pytest.fixture(scope="session")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails on a console message, a dialog or any other request."""
    context = browser.new_context(offline=True, viewport={"width": 1300, "height": 900})
    faults = []

    def open_file(path):
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert faults == []


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A job store and a device lock of the test's own, on a path that a shell would trip over."""
    home = tmp_path / "the 'store' $(x) 100%j é"
    monkeypatch.setenv("LAYERPROF_HOME", str(home))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield home
    for order in home.glob("jobs/*/order.json"):
        if not order.with_name("outcome.json").exists():
            result("job", "cancel", order.parent.name)


@pytest.fixture
def board(store, tmp_path_factory, monkeypatch):
    """A machine that `ssh board` reaches. Its jobs are stopped at the end."""
    machine = Board(tmp_path_factory.mktemp("board"))
    monkeypatch.setenv("PATH", str(machine.folder / "bin"), prepend=os.pathsep)
    yield machine
    machine.stop()
    for order in machine.jobs.glob("*/order.json"):
        order.unlink()


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """A folder of AOTInductor packages, and of exports that are or are not their source."""
    folder = tmp_path_factory.mktemp("packages")
    python = runtime("pytorch") / "bin" / "python"
    variables = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": str(folder / "cache")}
    script = ROOT / "tests" / "outside" / "make_packages.py"
    subprocess.run([python, "-B", script, folder], env=variables, check=True)
    return folder
