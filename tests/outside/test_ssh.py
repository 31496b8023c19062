"""Jobs on a machine that is reached by SSH."""

import itertools
import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import (
    BIN,
    CRASH,
    FIXTURES,
    FOREVER,
    layerprof,
    program,
    read_json,
    result,
    skip,
    submit,
    wait_for_state,
    wait_until,
)

MLP_MACS = 784 * 512 + 512 * 512 + 512 * 10
ON_PI = ("--device", "pi")

# It keeps each job short, and notes each run. It fails if its model is not whole.
WORKER = """#!/bin/sh
[ "$1" = --version ] && exit
echo "$3" >> "$TMPDIR/runs"
cmp "$3"/../../models/*/stored-model.tflite {model} || exit 1
echo '{{"format_version": 1, "kind": "outcome", "state": "success", "finished_s": 1}}' > "$3/done"
ln "$3/done" "$3/outcome.json"
"""


@pytest.fixture
def pi(board):
    layerprof("device", "add", "pi", "board")
    return board


@pytest.fixture
def quick_pi(board):
    """Its command is a stand-in, on a path that a shell would trip over."""
    folder = board.folder / "it's $(touch hacked) `x` *"
    folder.mkdir()
    shutil.copy(BIN / "layerprof-runner", folder)
    (folder / "layerprof").write_text(WORKER.format(model=FIXTURES / "cnn.tflite"))
    (folder / "layerprof").chmod(0o755)
    layerprof("device", "add", "pi", "board", "--command", folder / "layerprof")
    return board


def run_jobs(*arguments, status=0):
    return result("job", "submit", *arguments, "--wait", status=status)["jobs"]


def refusal(*arguments):
    return " ".join(layerprof(*arguments, status=2).stderr.split())


def runs_of(board):
    runs = board.folder / "runs"
    return runs.read_text().splitlines() if runs.exists() else []


def test_one_table_of_this_machine_a_board_and_a_prediction(pi, open_page, tmp_path):
    devices = ("--device", "local", "pi", "rtx-4090@pytorch")
    jobs = run_jobs("zoo:mlp", *devices, "--steps", 5, "--html", tmp_path / "jobs.html")
    assert [job["device_kind"] for job in jobs] == ["local", "ssh", "estimate"]
    assert {job["profile"]["totals"]["macs"] for job in jobs} == {MLP_MACS}
    assert len(jobs[1]["profile"]["latency"]["samples_ms"]) == 5
    rows = open_page(tmp_path / "jobs.html").locator("#devices tbody tr").all_text_contents()
    assert [row.startswith("pi") for row in rows if "success" in row] == [False, True, False]
    assert "a profile job on" in layerprof("job", "log", jobs[1]["id"]).stdout
    assert list(pi.jobs.iterdir()) == []
    (listed,) = result("device", "list", f"kind:ssh+arch:{os.uname().machine}")["devices"]
    assert listed["name"] == "pi"


def test_a_model_is_copied_once_with_its_data_and_what_is_compiled_comes_back(pi, tmp_path):
    model = tmp_path / "a'; $(touch hacked) é.onnx"
    layerprof("export", "zoo:mlp", "--input", "3x784", "--out", model)
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="w $(x).data")
    np.save(tmp_path / "x.npy", np.ones((3, 784), np.float32))
    pi.set_ssh(f'tee -a {pi.folder}/sent | "$@"')
    (made,) = run_jobs(model, *ON_PI, "--compile", "int8", "--calibration", tmp_path / "x.npy")
    (job,) = run_jobs(model, *ON_PI, "--input", tmp_path / "x.npy", "--steps", 2)
    assert job["profile"]["totals"]["macs"] == 3 * MLP_MACS
    assert (pi.folder / "sent").stat().st_size / (4 * MLP_MACS) == pytest.approx(1, abs=0.05)
    layerprof("job", "download", made["id"], "--out", tmp_path / "int8.onnx")
    onnx.checker.check_model(tmp_path / "int8.onnx", full_check=True)


def test_a_calibration_comes_back_under_the_name_of_the_device(pi, tmp_path):
    (job,) = result("job", "calibrate", *ON_PI, "--max-seconds", 5, "--wait")["jobs"]
    layerprof("job", "download", job["id"], "--out", tmp_path / "target.json")
    assert read_json(tmp_path / "target.json")["name"] == "pi"


def test_jobs_take_turns_and_each_failure_is_its_own(pi):
    ids = [
        submit("zoo:mlp", *ON_PI, *FOREVER, "--time-limit", 3),
        submit("zoo:mlp", *ON_PI, "--library", CRASH),
        submit("zoo:mlp", *ON_PI, "--steps", 2),
    ]
    jobs = result("job", "wait", *ids, status=1)["jobs"]
    assert [job["state"] for job in jobs] == ["timed_out", "failed", "success"]
    assert "about to crash" in layerprof("job", "log", ids[1]).stdout
    in_order = sorted(jobs, key=lambda job: job["started_s"])
    assert all(a["finished_s"] <= b["started_s"] for a, b in itertools.pairwise(in_order))


def test_a_result_carries_the_state_of_the_board(pi, tmp_path):
    facts = {
        "devices/system/cpu/cpufreq/policy0/scaling_governor": "ondemand",
        "devices/system/cpu/cpufreq/policy0/scaling_cur_freq": 600000,
        "devices/system/cpu/cpufreq/policy0/cpuinfo_max_freq": 1800000,
        "class/thermal/thermal_zone0/temp": 81500,
        "devices/platform/soc/soc:firmware/get_throttled": 50001,
    }
    for name, value in facts.items():
        (tmp_path / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "sys" / name).write_text(f"{value}\n")
    pi.set_login(f"export LAYERPROF_SYSFS={tmp_path}/sys")
    (job,) = run_jobs("zoo:mlp", *ON_PI, "--steps", 2)
    assert job["conditions"] == {
        "governor": "ondemand",
        "clock_mhz": 600,
        "max_clock_mhz": 1800,
        "start_celsius": 81.5,
        "max_celsius": 81.5,
        "throttled": True,
        "throttling": ["under-voltage"],
    }
    for ids in ([job["id"]], [job["id"]] * 2):
        assert "throttled by under-voltage" in layerprof("job", "show", *ids).stdout


def runner_of(board, job):
    wait_for_state(job, "running")
    return read_json(board.jobs / job / "start.json")["runner_pid"]


def is_gone(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def worker_of(runner):
    listing = ["ps", "-o", "pid=", "--ppid", str(runner)]

    def children():
        return subprocess.run(listing, capture_output=True, text=True, check=False).stdout

    wait_until(children)
    return int(children())


@pytest.mark.parametrize("victim", ["runner", "worker"])
def test_a_killed_process_on_the_board_ends_its_job(pi, victim):
    job = submit("zoo:mlp", *ON_PI, *FOREVER)
    runner = runner_of(pi, job)
    worker = worker_of(runner)
    os.kill(runner if victim == "runner" else worker, signal.SIGKILL)
    assert "killed" in wait_for_state(job, "failed")["message"]
    wait_until(lambda: is_gone(runner) and is_gone(worker))


def test_a_job_goes_on_while_the_board_is_out_of_reach(pi):
    job = submit("zoo:mlp", *ON_PI, "--steps", 2)
    pi.stop()
    wait_until((pi.jobs / job / "outcome.json").exists)
    waiting = result("job", "show", job)
    assert "cannot reach board" in waiting["message"]
    assert "finished_s" not in waiting
    (refused,) = result("job", "submit", "zoo:mlp", *ON_PI, status=1)["jobs"]
    assert (refused["state"], "Connection refused" in refused["message"]) == ("failed", True)
    layerprof("device", "remove", "pi")
    assert "Add it again" in result("job", "show", job)["message"]
    pi.start()
    layerprof("device", "add", "pi", f"127.0.0.1:{pi.port}")
    assert result("job", "show", job)["profile"]["totals"]["macs"] == MLP_MACS


def test_a_week_later_a_job_is_given_up_only_if_its_board_is_gone(quick_pi, store):
    def submitted_long_ago():
        job = submit(FIXTURES / "cnn.tflite", *ON_PI)
        wait_until((quick_pi.jobs / job / "outcome.json").exists)
        order = read_json(store / "jobs" / job / "order.json")
        order["job"]["submitted_s"] -= 8 * 24 * 3600
        (store / "jobs" / job / "order.json").write_text(json.dumps(order))
        return job

    job = submitted_long_ago()
    quick_pi.cut_connection(2, "kill -9 $$")
    wait_for_state(job, "success")
    job = submitted_long_ago()
    quick_pi.stop()
    assert "a week past" in wait_for_state(job, "failed")["message"]


def test_a_job_that_the_board_has_lost_fails(quick_pi):
    job = submit(FIXTURES / "cnn.tflite", *ON_PI)
    wait_until((quick_pi.jobs / job / "outcome.json").exists)
    shutil.rmtree(quick_pi.home)
    assert "no longer has it" in wait_for_state(job, "failed")["message"]


@pytest.mark.parametrize("reachable", [True, False])
def test_a_cancel_stops_the_job_now_or_at_the_next_contact(pi, reachable):
    job = submit("zoo:mlp", *ON_PI, *FOREVER)
    runner = runner_of(pi, job)
    if not reachable:
        pi.stop()
    (cancelled,) = result("job", "cancel", job)["jobs"]
    assert cancelled["state"] == "cancelled"
    assert ("cannot reach" in cancelled["message"]) != reachable
    if not reachable:
        pi.start()
        run_jobs("zoo:mlp", *ON_PI, "--steps", 1)
    wait_until(lambda: is_gone(runner))


# A job's connections are: look, start, look, fetch, forget.
@pytest.mark.parametrize("connection", [2, 3, 4, 5])
@pytest.mark.parametrize(
    "cut",
    [
        "kill -9 $$",
        'head -c 3000 | "$@" >/dev/null; kill -9 $$',
        '"$@" | head -c 150; kill -9 $$',
        '"$@" >/dev/null; kill -9 $PPID',
    ],
    ids=["before the request", "in the request", "in the reply", "with the submitter"],
)
def test_a_cut_connection_loses_nothing_and_repeats_nothing(quick_pi, connection, cut):
    quick_pi.cut_connection(connection, cut)
    command = [BIN / "layerprof", "job", "submit", FIXTURES / "cnn.tflite", *ON_PI, "--wait"]
    subprocess.run(command, capture_output=True, check=False)
    (job,) = result("job", "list")["jobs"]
    wait_for_state(job["id"], "success")
    assert len(runs_of(quick_pi)) == 1


def test_commands_that_poll_at_once_send_each_job_once(quick_pi):
    ids = []
    for _ in range(3):
        quick_pi.cut_connection(2, "kill -9 $$")
        ids.append(submit(FIXTURES / "cnn.tflite", *ON_PI))
    quick_pi.set_ssh()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: layerprof("job", "wait", *ids), range(4)))
    assert len(runs_of(quick_pi)) == 3


def test_a_submitter_killed_at_any_step_loses_no_result(quick_pi, store):
    model = result("model", "upload", FIXTURES / "cnn.tflite")["id"]
    command = [BIN / "layerprof", "job", "submit", model, *ON_PI, "--wait"]
    for step in itertools.count(1):
        trap = {"LD_PRELOAD": str(BIN / "libkill_switch.so"), "KILL_AT_STEP": str(step)}
        done = subprocess.run(command, env={**os.environ, **trap}, capture_output=True, check=False)
        for job in result("job", "list", "--limit", 1)["jobs"]:
            wait_for_state(job["id"], "success")
        if done.returncode == 0:
            break
    assert step > 20
    assert len(runs_of(quick_pi)) == len(result("job", "list", "--limit", 0)["jobs"])
    shutil.rmtree(store)  # It has the folders of jobs that were never entered.


def test_a_host_key_is_checked_as_ssh_checks_it(board):
    known = board.folder / "known_hosts"
    other_key = (board.folder / "user_key.pub").read_text()
    for content in ("", f"[127.0.0.1]:{board.port} {other_key}"):
        known.write_text(content)
        assert "Host key verification failed" in refusal("device", "add", "pi", "board")
        assert known.read_text() == content
    assert "no device is 'pi'" in refusal("device", "list", "pi")


def test_a_missing_or_old_layerprof_says_so(board):
    add = ("device", "add", "pi", "board", "--command")
    old = board.folder / "old"
    old.mkdir()
    assert "layerprof is missing on board" in refusal(*add, old / "layerprof")
    scripts = {
        "layerprof": "",
        # What release 0.1's runner does with more than two arguments.
        "layerprof-runner": "echo 'layerprof-runner is started by `layerprof job submit`.' >&2",
    }
    for name, script in scripts.items():
        (old / name).write_text(f"#!/bin/sh\n{script}\nexit 2\n")
        (old / name).chmod(0o755)
    assert "layerprof on board is too old" in refusal(*add, old / "layerprof")
    shutil.copy(BIN / "layerprof-runner", old)
    assert "does not start" in refusal(*add, old / "layerprof")


def test_a_full_disk_says_so(pi):
    alone = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*alone, "true"], capture_output=True, check=False).returncode:
        skip("a small disk needs a mount namespace")
    mount = 'mount -t tmpfs -o size=64k none "$LAYERPROF_HOME" && exec "$@"'
    pi.set_login(within=f"{' '.join(alone)} sh -c '{mount}' sh")
    (job,) = result("job", "submit", FIXTURES / "cnn.tflite", *ON_PI, status=1)["jobs"]
    assert "the disk of board is full" in job["message"]


def test_mistakes_add_nothing(pi, tmp_path):
    pi.set_ssh(f"touch {tmp_path}/called")
    for cause, arguments in {
        "already": ("PI", "board"),
        "this machine's name": ("local", "board"),
        "cannot name a device": ("../x", "board"),
        "'board -p 22' is not a destination": ("other", "board -p 22"),
        "'a`b`' is not a destination": ("other", "a`b`"),
        "'-oProxyCommand=x' is not a destination": ("--", "other", "-oProxyCommand=x"),
    }.items():
        assert cause in refusal("device", "add", *arguments)
    assert "Did you mean 'pi'" in refusal("device", "remove", "pii")
    assert not (tmp_path / "called").exists()
    assert len(result("device", "list", "kind:ssh")["devices"]) == 1
