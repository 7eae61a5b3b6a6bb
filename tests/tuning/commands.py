"""Running `kerasnli tune`, and looking at what it leaves."""

import json
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import tomli_w

from kerasnli.cli import main

ROOT = Path(__file__).parents[2]
TIMEOUT = 180


def write_space(folder, settings, space=None):
    path = folder / "space.toml"
    path.write_text(tomli_w.dumps({**settings, **({} if space is None else {"space": space})}))
    return path


def tune(*args):
    return main(["tune", *map(str, args)])


def read(path):
    return json.loads(path.read_text())


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def find(log, pattern):
    """Waits for a pattern in a file, and returns its first group."""
    return wait_for(lambda: re.search(pattern, log.read_text()))[1]


def assert_same_weights(first, second):
    with np.load(first / "weights.npz") as these, np.load(second / "weights.npz") as those:
        for name in these:
            np.testing.assert_allclose(these[name], those[name], atol=1e-5)
