"""SSH devices, packages' sources and energy. Later releases must pass this file unchanged."""

import shutil

from support import BIN, ROOT, layerprof, result


def test_a_device_is_added_used_and_removed(board):
    layerprof("device", "add", "pi", "board", "--command", BIN / "layerprof")
    words = "job submit zoo:mlp --device pi --steps 2 --energy --wait"
    (job,) = result(*words.split())["jobs"]
    assert (job["state"], job["device_kind"]) == ("success", "ssh")
    assert "failure" in job["energy"] or job["energy"]["joules_per_pass"] > 0
    layerprof("device", "remove", "pi")
    layerprof("device", "list", "pi", status=2)


def test_a_stored_device_opens(store):
    shutil.copytree(ROOT / "tests" / "compatibility" / "samples" / "devices", store / "devices")
    (device,) = result("device", "list", "arch:aarch64+kind:ssh")["devices"]
    assert (device["name"], device["kind"]) == ("pi", "ssh")


def test_a_package_takes_a_source(packages):
    package, source = packages / "profiled.pt2", packages / "source.pt2"
    totals = result("profile", package, "--source", source, "--steps", 2)["totals"]
    assert totals["macs"] == result("profile", source, "--metrics", "compute")["totals"]["macs"]
