import contextlib
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from kerasnli import InputError
from kerasnli.tuning import protocol, worker
from kerasnli.tuning.chief import Chief
from kerasnli.tuning.pool import WorkerPool, worker_environments
from kerasnli.tuning.protocol import Address
from kerasnli.tuning.records import Job, SearchFolder, TrialRecord
from kerasnli.tuning.space import Space
from kerasnli.tuning.tuner import draw
from tests.tuning.commands import (
    ROOT,
    assert_same_weights,
    find,
    is_running,
    read,
    tune,
    wait_for,
    write_space,
)

pytestmark = pytest.mark.xdist_group("search")

ANY_PORT = Address("127.0.0.1", 0)
PARENT = """
import os, pickle, sys, time
from kerasnli.tuning.pool import WorkerPool
import logging; logging.basicConfig(level=logging.INFO)
with WorkerPool([dict(os.environ)], *pickle.load(sys.stdin.buffer)):
    time.sleep(600)
"""


@pytest.fixture
def job(config, tmp_path):
    """A search of one trial, which would not end by itself."""
    folder = SearchFolder(tmp_path / "out")
    folder.path.mkdir()
    return Job(Space.checked(config.replace(max_steps=10**6)), folder, 1)


@pytest.fixture
def chief(job, monkeypatch):
    monkeypatch.setattr(protocol, "BEAT_SECONDS", 0.01)
    with Chief(draw(job.space, 1), job.folder, ANY_PORT) as chief:
        yield chief


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


@contextlib.contextmanager
def standard_error_to(log):
    """Collects what this process and its children write, where it can be read meanwhile."""
    before = os.dup(2)
    with log.open("a", buffering=1) as stream, contextlib.redirect_stderr(stream):
        os.dup2(stream.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(before, 2)
            os.close(before)


def ask(chief, worker_id):
    """Asks for a trial as a worker does that has just started."""
    return next(protocol.trials(chief.address, chief._folder.path, worker_id))


def test_two_workers_finish_although_one_is_killed(two_trials, tmp_path, log):
    out = SearchFolder(tmp_path / "out")

    def kill_the_first_trials_worker():
        slot = int(find(log, r"worker (\d): trial 1 of 2"))
        pid = int(find(log, rf"worker {slot} is process (\d+)"))
        wait_for((out.trial(1) / "checkpoint.npz").exists)
        os.kill(pid, signal.SIGKILL)
        return slot

    flags = ["--trials", 2, "--workers", 2, "--checkpoint-minutes", 0, "--out", out.path]
    with standard_error_to(log), ThreadPoolExecutor(1) as thread:
        killed = thread.submit(kill_the_first_trials_worker)
        assert tune(two_trials / "space.toml", *flags) == 0, log.read_text()
    shown = log.read_text()
    assert "listens on 127.0.0.1:" in shown
    assert "trial 1 lost its worker" in shown and "continuing from step" in shown
    assert f"worker {3 - killed.result()}: trial" in shown and "Traceback" not in shown
    assert [record.steps for record in out.records()] == [40] * 2
    assert read(out.path / "summary.json")["trials_done"] == 2
    for number in (1, 2):
        assert_same_weights(out.trial(number), SearchFolder(two_trials / "out").trial(number))


@pytest.mark.slow
def test_under_xla_each_trial_has_a_process_of_its_own(settings, tmp_path, log):
    with standard_error_to(log):
        space = write_space(tmp_path, settings)
        assert tune(space, "--xla", "--trials", 2, "--out", tmp_path / "out") == 0
    events = re.findall(r"worker 1 is process|trial \d done|lost its worker", log.read_text())
    assert events[:4] == [
        "worker 1 is process",
        "trial 1 done",
        "worker 1 is process",
        "trial 2 done",
    ]


def test_a_worker_saves_its_trial_and_ends_when_its_parent_dies(job, chief, data, log):
    job.folder.start(job.space, data.fingerprints())
    command = [sys.executable, "-c", PARENT]
    with (
        log.open("w") as stream,
        subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stderr=stream) as parent,
    ):
        try:
            parent.stdin.write(pickle.dumps((chief.address, job)))
            parent.stdin.close()
            pid = int(find(log, r"worker 1 is process (\d+)"))
            find(log, "(dev accuracy)")
        finally:
            parent.kill()
    wait_for(lambda: not is_running(pid))
    assert (job.folder.trial(1) / "checkpoint.npz").exists()


def test_a_joined_worker_must_share_the_chiefs_folder_and_settings(
    job, chief, settings, data, tmp_path, capsys
):
    job.folder.start(job.space, data.fingerprints())
    join = [write_space(tmp_path, settings), "--join", chief.address]
    assert tune(*join, "--out", tmp_path / "elsewhere") == 2
    assert "shared file system" in capsys.readouterr().err
    assert tune(*join, "--out", job.folder.path) == 2
    assert "max_steps was 1000000 and is now 10" in capsys.readouterr().err


def test_a_worker_runs_its_parents_kerasnli_and_nothing_of_the_current_folder(
    job, settings, tmp_path, monkeypatch
):
    for name in ("here/tokenize.py", "installed/kerasnli/__init__.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    with Chief(iter([]), job.folder, ANY_PORT) as chief:
        space = write_space(tmp_path, settings)
        assert tune(space, "--join", chief.address, "--out", job.folder.path) == 0


def test_a_silent_workers_trial_goes_to_another(job, chief, monkeypatch):
    trial = ask(chief, "first")
    with ThreadPoolExecutor(1) as thread:
        second = thread.submit(ask, chief, "second")
        silent, was_dealt = chief.drop_silent_workers(), second.done()
        monkeypatch.setattr(protocol, "WORKER_SILENCE_SECONDS", 0)
        assert "first" in chief.drop_silent_workers()
    assert (silent, was_dealt, second.result()) == ([], False, trial)
    assert not chief.finished()

    job.folder.add(TrialRecord(*trial, failure="diverged"))
    assert "second" in chief.drop_silent_workers() and chief.finished()
    assert next(protocol.answers(chief.address, job.folder.path, "third")) == protocol.FINISHED


def test_a_trial_fails_once_it_keeps_killing_its_worker_without_progress(job):
    with Chief(draw(job.space, 2), job.folder, ANY_PORT) as chief:
        dealt = [ask(chief, "restarted").number for _ in range(3)]
        job.folder.trial(1).mkdir(parents=True)
        (job.folder.trial(1) / "checkpoint.npz").touch()
        dealt += [ask(chief, "restarted").number for _ in range(3)]
    assert dealt == [1, 1, 1, 1, 1, 2]
    assert [record.failure for record in job.folder.records()] == ["its worker died 3 times"]


def test_heartbeats_end_when_the_chief_does(job, monkeypatch):
    monkeypatch.setattr(protocol, "BEAT_SECONDS", 0.01)
    monkeypatch.setattr(protocol, "CHIEF_SILENCE_SECONDS", 0.1)
    with Chief(draw(job.space, 1), job.folder, ANY_PORT) as chief:
        answers = protocol.answers(chief.address, job.folder.path, "worker")
        assert next(answers) != protocol.FINISHED
    assert list(answers) == []


def test_a_worker_ends_when_its_chief_falls_silent(monkeypatch, capsys):
    stops = []
    monkeypatch.setattr(worker, "_stop", lambda: stops.append(True))
    worker._watch_chief(ANY_PORT, iter(["own", "own"]), "own")
    assert stops and "is gone" in capsys.readouterr().out


def test_a_worker_that_cannot_start_is_not_restarted_for_ever(job, chief, monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with (
        pytest.raises(InputError, match="4 restarts without progress"),
        WorkerPool([{}], chief.address, job) as pool,
    ):
        wait_for(lambda: not pool.tend())


def test_the_chief_answers_only_those_who_can_read_its_secret(job, chief, tmp_path):
    assert (job.folder.path / protocol.SECRET).stat().st_mode & 0o777 == 0o600
    with grpc.insecure_channel(str(chief.address), [("grpc.enable_http_proxy", 0)]) as channel:
        for name in (protocol.HEARTBEAT, protocol.NEXT_TRIAL):
            with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
                channel.unary_unary(f"/kerasnli.Search/{name}")(b'["stranger", null]', timeout=30)
    (tmp_path / protocol.SECRET).write_text("another search's")
    with pytest.raises(InputError, match="cannot read the secret"):
        next(protocol.answers(chief.address, tmp_path, "stranger"))
    assert ask(chief, "worker").number == 1


def test_two_chiefs_cannot_share_a_port(job, chief):
    with pytest.raises(InputError, match="cannot listen"):
        Chief(iter([]), job.folder, chief.address)


@pytest.mark.parametrize(
    ("gpus", "environ", "expected"),
    [
        (0, {}, [None] * 3),
        (4, {}, ["0", "1", "2"]),
        (2, {"CUDA_VISIBLE_DEVICES": "5,7"}, ["5", "7", "5"]),
    ],
)
def test_each_worker_gets_one_gpu(gpus, environ, expected):
    environments = worker_environments(3, gpus, environ)
    assert [environment.get("CUDA_VISIBLE_DEVICES") for environment in environments] == expected


def test_the_launcher_starts_a_chief_and_has_each_host_join_it(tmp_path):
    shell = tmp_path / "shell"  # Stands in for ssh.
    shell.write_text('#!/bin/sh\necho "$1: $(bash -c "$2")"\n')
    shell.chmod(0o755)
    command = [ROOT / "tuning" / "launch.sh", "127.0.0.1:8470", "2", "a", "b", "--", "--out", "x y"]
    environment = {**os.environ, "KERASNLI": "printf %s,", "REMOTE_SHELL": str(shell)}
    shown = subprocess.check_output(command, env=environment, text=True, timeout=60)
    common = "tune,--out,x y,--workers,2"
    assert f"{common},--listen,127.0.0.1:8470," in shown
    assert all(f"{host}: {common},--join,127.0.0.1:8470," in shown for host in "ab")
