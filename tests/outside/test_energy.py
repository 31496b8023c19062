"""Energy through the command, on a made-up folder of counters."""

import itertools
import threading

import pytest
from support import FIXTURES, layerprof, result

QUICK = ("--energy", "--steps", 3)


@pytest.fixture
def counters(tmp_path, monkeypatch):
    """A counter that keeps rising, and wraps around many times a second."""
    zone = tmp_path / "sys" / "class" / "powercap" / "intel-rapl:0"
    zone.mkdir(parents=True)
    for name, value in {"name": "package-0", "max_energy_range_uj": 10**6, "energy_uj": 0}.items():
        (zone / name).write_text(f"{value}\n")
    monkeypatch.setenv("LAYERPROF_SYSFS", str(tmp_path / "sys"))
    stop = threading.Event()

    def count():
        for microjoules in itertools.count(step=70_001):
            (zone / "next").write_text(f"{microjoules % 10**6}\n")
            (zone / "next").replace(zone / "energy_uj")
            if stop.wait(0.01):
                return

    thread = threading.Thread(target=count)
    thread.start()
    yield
    stop.set()
    thread.join()


def samples_in(energy):
    assert [counter["name"] for counter in energy["counters"]] == ["package-0"]
    assert energy["idle_watts"] > 0
    return pytest.approx(energy["joules_per_pass"] / energy["joules_per_sample"])


@pytest.mark.usefixtures("counters")
def test_each_result_has_joules_a_pass_and_a_sample(store, open_page, tmp_path):
    assert samples_in(result("benchmark", "zoo:mlp", "--input", "4x784", *QUICK)["energy"]) == 4
    page = tmp_path / "page.html"
    sweep = result("sweep", "batch", "zoo:mlp", "--values", "1,8", *QUICK, "--html", page)
    assert [samples_in(point["energy"]) for point in sweep["points"]] == [1, 8]
    assert open_page(page).locator("#energy tbody tr").count() == 2
    variants = result("compare", "zoo:mlp", "--variants", "dynamic-int8", *QUICK)["variants"]
    assert [samples_in(variant["energy"]) for variant in variants] == [1, 1]
    sizes = ("--prompt", 4, "--tokens", 3, "--batch", 2, "--contexts", 8)
    assert samples_in(result("generate", "zoo:decoder", *sizes, *QUICK)["energy"]) == 3 * 2
    jobs = result("job", "submit", "zoo:mlp", "--device", "local", "t4", *QUICK, "--wait")["jobs"]
    assert samples_in(jobs[0]["energy"]) == 1
    assert "energy" not in jobs[1]
    assert "Energy a pass" in layerprof("job", "show", *(job["id"] for job in jobs)).stdout


def test_without_a_counter_there_is_a_reason_and_no_figure(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYERPROF_SYSFS", str(tmp_path))
    energy = result("benchmark", "zoo:mlp", *QUICK)["energy"]
    assert list(energy) == ["failure"]
    assert "has no counter of energy" in energy["failure"]
    text = layerprof("sweep", "batch", "zoo:mlp", "--values", "1,2", *QUICK).stdout
    assert text.count("Energy was not measured") == 1
    assert "energy" not in result("benchmark", "zoo:mlp", "--steps", 3)


def test_energy_is_never_estimated():
    on_target = ("--energy", "--target", "t4")
    refused = layerprof("sweep", "batch", "zoo:mlp", "--values", "1", *on_target, status=2)
    assert "never estimated" in refused.stderr
    generation = result("generate", FIXTURES / "decoder_growing.pt2", *on_target)
    assert "never estimated" in generation["energy"]["failure"]
