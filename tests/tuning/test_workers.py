import os
import shutil
import signal
import subprocess
import sys

import pytest
from keras_tuner.src.distribute.oracle_client import OracleClient

from kerasnli import InputError, make_config
from kerasnli.tuning import heartbeat, worker
from kerasnli.tuning.chief import Chief
from kerasnli.tuning.folder import SearchFolder
from kerasnli.tuning.heartbeat import Address
from kerasnli.tuning.pool import WorkerPool, worker_environments
from kerasnli.tuning.space import Space
from kerasnli.tuning.tuner import ResumableSearch
from tests.tuning.commands import ROOT, is_running, read, started, wait_for, write_space

ANY_PORT = Address("127.0.0.1", 0)


@pytest.fixture
def search(config, tmp_path):
    return ResumableSearch(Space.checked(config), SearchFolder(tmp_path), 1, None, tmp_path / "own")


@pytest.fixture
def chief(search):
    with Chief(search, ANY_PORT, "own") as chief:
        yield chief


@pytest.fixture
def client(search, chief, monkeypatch):
    monkeypatch.setenv("KERASTUNER_ORACLE_IP", chief.address.host)
    monkeypatch.setenv("KERASTUNER_ORACLE_PORT", str(chief.address.port))
    monkeypatch.setenv("KERASTUNER_TUNER_ID", "client")
    monkeypatch.setenv("no_grpc_proxy", chief.address.host)
    return OracleClient(search.oracle)


def tend_to_the_end(environment, chief, search, folder):
    with WorkerPool([environment], chief.address, search.space, folder, 1, 3.0) as pool:
        wait_for(lambda: not pool.tend())


def test_two_workers_finish_although_one_is_killed(settings, tmp_path):
    out, space = tmp_path / "out", write_space(tmp_path, {**settings, "max_steps": 40})
    args = [space, "--trials", 3, "--workers", 2, "--checkpoint-minutes", 0, "--out", out]
    with started(tmp_path / "log", *args) as command:
        assert command.find(r"listens on (\S+):") == "127.0.0.1"
        slot = int(command.find(r"worker (\d): trial 1 of 3"))
        pid = int(command.find(rf"worker {slot} is process (\d+)"))
        wait_for((SearchFolder(out).trial(1) / "checkpoint.npz").exists)
        os.kill(pid, signal.SIGKILL)
        assert command.wait() == 0
    log = command.log.read_text()
    assert "trial 1 lost its worker" in log and "continuing from step" in log
    assert f"worker {3 - slot}: trial" in log and "Traceback" not in log
    assert [record.steps for record in SearchFolder(out).records()] == [40] * 3
    assert read(out / "summary.json")["trials_done"] == 3


def test_a_joined_worker_saves_its_trial_and_ends_when_its_parent_dies(settings, data, tmp_path):
    config = make_config(**{**settings, "max_steps": 10**6})
    folder, space = SearchFolder(tmp_path), Space.checked(config)
    folder.start(space, data.fingerprints())
    search = ResumableSearch(space, folder, 1, None, tmp_path / "own")
    args = [write_space(tmp_path, {**settings, "max_steps": 10**6}), "--out", tmp_path]
    with (
        Chief(search, ANY_PORT, "own") as chief,
        started(tmp_path / "log", *args, "--join", chief.address) as command,
    ):
        pid = int(command.find(r"worker 1 is process (\d+)"))
        command.find("(dev accuracy)")
        command.process.kill()
        wait_for(lambda: not is_running(pid))
    assert (folder.trial(1) / "checkpoint.npz").exists()


def test_a_silent_workers_trial_goes_to_another(chief, client, monkeypatch):
    trial = client.create_trial("first")
    assert client.create_trial("second").status == "IDLE"
    assert chief.drop_silent_workers() == []
    monkeypatch.setattr(heartbeat, "WORKER_SILENCE_SECONDS", 0)
    assert "first" in chief.drop_silent_workers()
    assert not chief.finished()

    again = client.create_trial("second")
    assert again.hyperparameters.values == trial.hyperparameters.values
    again.status = "FAILED"
    client.end_trial(again)
    assert client.create_trial("second").status == "STOPPED" and chief.finished()
    assert next(heartbeat.answers(chief.address, "third")) == heartbeat.FINISHED


def test_a_trial_fails_once_it_keeps_killing_its_worker_without_progress(search, client):
    for _ in range(3):
        client.create_trial("restarted")
    search.folder.trial(1).mkdir(parents=True)
    (search.folder.trial(1) / "checkpoint.npz").touch()
    for _ in range(2):
        client.create_trial("restarted")
    assert search.folder.record(1) is None
    client.create_trial("restarted")
    assert search.folder.record(1).failure == "its worker died 3 times"


def test_heartbeats_end_when_the_chief_does(search, monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.01)
    monkeypatch.setattr(heartbeat, "CHIEF_SILENCE_SECONDS", 0.1)
    with Chief(search, ANY_PORT, "own") as chief:
        answers = heartbeat.answers(chief.address, "worker")
        assert next(answers) == "own"
    assert list(answers) == []


def test_a_worker_ends_when_its_chief_falls_silent(monkeypatch, capsys):
    stops = []
    monkeypatch.setattr(worker, "_stop", lambda: stops.append(True))
    worker._watch_chief(ANY_PORT, iter(["own", "own"]), "own")
    assert stops and "is gone" in capsys.readouterr().out


def test_a_worker_with_another_folder_is_refused(search, chief, tmp_path):
    with pytest.raises(InputError, match="shared file system"):
        tend_to_the_end(dict(os.environ), chief, search, SearchFolder(tmp_path / "elsewhere"))


def test_a_worker_that_cannot_start_is_not_restarted_for_ever(search, chief, monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with pytest.raises(InputError, match="4 restarts without progress"):
        tend_to_the_end({}, chief, search, search.folder)


def test_two_chiefs_cannot_share_a_port(search, chief):
    with pytest.raises(InputError, match="cannot listen"):
        Chief(search, chief.address, "other")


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
