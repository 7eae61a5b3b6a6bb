"""A mistake in the arguments gets one message, before TensorFlow is imported, and harms nothing."""

import os
import shutil
import zipfile
from pathlib import Path

import pytest

from kerasnli import make_config
from kerasnli.storage.manifest import SHIPPED_RUN, Manifest
from tests import support

pytestmark = pytest.mark.xdist_group("mistakes")

FILES = "--train train.jsonl --dev dev.jsonl"
PARSER = f"train-parser {FILES} --vectors none"
MISTAKES = {
    "train --model nope --out new": "nope",
    "train no.toml --out new": "cannot read",
    "train --out new --epochs 0": "epochs must be at least 1",
    "train --out new --train no.csv --dev dev.jsonl": "no.csv: no such file",
    f"train --out new {FILES} --parser run": "is not a parser",
    f"train --out new {FILES} --vectors no.txt": "no.txt does not exist",
    f"train --out . {FILES}": "already holds other files",
    "train --out new --snli nope": "no such file or folder",
    "train --out new --units 1000000": "units must be at most",
    "train --out new --init-from nope": "no run at nope",
    "tune --model nope --out new": "nope",
    f"tune --out new {FILES} --test no.csv": "no.csv: no such file",
    "evaluate no.csv": "no.csv: no such file",
    "evaluate run": "is a folder",
    "evaluate d.zip::no.csv": "has no single member",
    "evaluate dev.jsonl --run .": "is not a run folder",
    "evaluate dev.jsonl --encoding nope": "not a text encoding",
    # The value starts with a minus, and is read: the complaint is about its second entry.
    "evaluate dev.jsonl --label-map -1=contradiction,oops": "not 'oops'",
    "evaluate dev.jsonl --label-map --json": "expected one argument",
    "compare no.csv run bow": "no.csv: no such file",
    "compare dev.jsonl run nope": "no run at nope",
    "compare dev.jsonl run run": "different runs",
    "predict one": "give a premise and a hypothesis",
    "predict a b --run nope": "no run at nope",
    "predict a b --explain --run bow": "has no attention",
    "predict a b --explain --csv": "do not fit in CSV",
    "predict --input no.csv": "no.csv: no such file",
    "predict --input dev.jsonl --premise-column nope": "nope",
    "predict --input dev.jsonl --out dev.jsonl": "would replace the input",
    "predict --input d.zip::dev.jsonl --out d.zip": "would replace the input",
    "predict a b --out run/weights.npz": "is a part of the run",
    "predict a b --out run/parser/weights.npz": "is a part of the parser",
    "predict a b --out .": "is a folder",
    "predict a b --out run": "is a folder",
    "predict a b --out new/": "is a folder",
    "predict a b --run shipped --out run/run.json": "is a part of the run",
    "parse --input no.txt": "no.txt: no such file",
    "parse a --parser nope": "is not a parser",
    "parse --input dev.jsonl --encoding nope": "not a text encoding",
    "report no.csv --out r.html": "no.csv: no such file",
    "report dev.jsonl --out .": "is a folder",
    "report dev.jsonl --out r.html --encoding nope": "not a text encoding",
    "report dev.jsonl --out r.txt": ".html",
    "report dev.jsonl --out bow/summary.html": "is a part of the run",
    "export --run nope --out new": "no run at nope",
    "export --out dev.jsonl": "is a file",
    "demo --out dev.jsonl": "is a file",
    f"{PARSER} --out .": "already exists",
    f"{PARSER} --out new --epochs 0": "at least 1",
    f"{PARSER} --out new --seed -1": "--seed must be",
    f"{PARSER} --out new --vectors no.txt": "no.txt",
}
# Not even root can make a file in /proc.
UNWRITABLE = ["dev.jsonl/r.html", "x" * 300 + ".html"] + ["/proc/r.html"] * os.path.isdir("/proc")
for command in ("predict a b", "report dev.jsonl", "export", "demo", "train", "tune", PARSER):
    MISTAKES |= {f"{command} --out {out}": "cannot write" for out in UNWRITABLE}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    support.write_corpus(folder)
    with zipfile.ZipFile(folder / "d.zip", "w") as archive:
        archive.write(folder / "dev.jsonl", "dev.jsonl")
    shutil.copytree(SHIPPED_RUN, folder / "run")
    shutil.copytree(SHIPPED_RUN.with_name("parser"), folder / "run" / "parser")
    shutil.copytree(SHIPPED_RUN, folder / "bow")
    (folder / "bow" / "summary.json").unlink()
    Manifest.write(folder / "bow", make_config("bow"), 12, {})
    before = contents(folder)
    request = {"folder": str(folder), "commands": list(MISTAKES)}
    answers = support.run_script(Path(__file__).with_name("mistaken.py"), request)
    assert contents(folder) == before
    return answers


@pytest.mark.parametrize("command", MISTAKES, ids=lambda command: command[:80])
def test_a_mistake_is_answered_at_once(answers, command):
    status, out, err, imported_tensorflow = answers[command]
    assert (status, out, imported_tensorflow) == (2, "", False)
    assert err.startswith("error: ") and err.count("\n") == 1 and MISTAKES[command] in err
