"""Running `kerasnli tune` in this process or in another."""

import contextlib
import json
import re
import subprocess
import sys
import time
from pathlib import Path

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


class Command:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def find(self, pattern):
        """Waits for a pattern on standard error, and returns its first group."""

        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log.read_text())
            assert match or not ended, self.log.read_text()
            return match

        return wait_for(found)[1]

    def wait(self):
        return self.process.wait(TIMEOUT)


@contextlib.contextmanager
def started(log, *args):
    command = [sys.executable, "-m", "kerasnli", "tune", *map(str, args)]
    with log.open("w") as stream, subprocess.Popen(command, cwd=ROOT, stderr=stream) as process:
        try:
            yield Command(process, log)
        finally:
            process.kill()
