"""Real processes, really killed."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from kerasnli.cli import main
from tests import support

pytestmark = pytest.mark.xdist_group("resume")

# The command line, except that it kills itself halfway through writing its 12th archive.
DIES_WHILE_SAVING = """
import itertools, os, signal, sys
import numpy as np
from kerasnli.cli import main

saves, savez = itertools.count(1), np.savez
def torn(file, **arrays):
    savez(file, **arrays)
    if next(saves) == 12:
        file.truncate(file.tell() // 2)
        file.flush()
        os.kill(os.getpid(), signal.SIGKILL)
np.savez = torn
sys.exit(main())
"""


def start(arguments, program=("-m", "kerasnli")):
    return subprocess.Popen(
        [sys.executable, *program, *arguments], stderr=subprocess.PIPE, text=True
    )


def saved_step(run):
    try:
        with np.load(run / "checkpoint.npz") as checkpoint:
            return json.loads(str(checkpoint["progress"]))["step"]
    except FileNotFoundError:
        return 0


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(tmp_path, capsys):
    settings = support.flags(**support.write_corpus(tmp_path), **support.TINY, model="tree")
    settings += support.flags(max_steps=200, eval_every=25, patience=0, trees="balanced")
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    assert main(["train", *settings, "--out", str(unbroken)]) == 0
    command = ["train", *settings, "--out", str(broken)]
    every_step = [*command, "--checkpoint-minutes", "0"]

    with start(every_step, ("-c", DIES_WHILE_SAVING)) as process:
        assert process.wait(300) == -signal.SIGKILL
    assert saved_step(broken) == 11 and list(broken.glob(".partial-*"))

    with start(every_step) as process:
        try:
            wait_until(lambda: saved_step(broken) > 30, process)
            process.send_signal(signal.SIGSTOP)
            assert main(command) == 2
            assert "another process is using" in capsys.readouterr().err
        finally:
            process.kill()
    killed_at = saved_step(broken)

    with start(command) as process:  # No checkpoint is due, so only the signal can cause one.
        history = broken / "history.json"
        wait_until(lambda: json.loads(history.read_text())[-1]["step"] > killed_at, process)
        process.terminate()
        assert process.wait(300) == 128 + signal.SIGTERM
        assert "The same command continues" in process.stderr.read()
    assert killed_at < saved_step(broken) < 200

    assert main(command) == 0
    assert not list(broken.glob(".partial-*")) and not (broken / "checkpoint.npz").exists()
    histories = [json.loads((run / "history.json").read_text()) for run in (unbroken, broken)]
    for expected, row in zip(*histories, strict=True):  # Its losses cover every batch.
        assert {**row, "seconds": 0} == pytest.approx({**expected, "seconds": 0}, rel=1e-4)
    with np.load(unbroken / "weights.npz") as expected, np.load(broken / "weights.npz") as found:
        for name in expected:
            np.testing.assert_allclose(found[name], expected[name], atol=1e-5, err_msg=name)
