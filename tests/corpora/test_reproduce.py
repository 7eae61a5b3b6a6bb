"""The papers' experiment at a tiny size, from a mirror on loopback."""

import json
import os
import signal

from kerasnli.corpora import snli
from kerasnli.training.callbacks import StepMonitor
from pipelines import reproduce, table
from tests import support
from tests.corpora.archives import corpus_members, corpus_rows, sha256, zipped

MODELS = list(table.PAPERS) if os.environ.get("KERASNLI_TEST_ALL_PAPERS") else ["bow", "lstm"]


def test_it_downloads_trains_goes_on_after_a_stop_and_writes_the_tables(
    mirror, tfds_offline, monkeypatch, tmp_path
):
    rows = {split: corpus_rows("herons", 4) for split in ("train", "dev", "test")}
    mirror.files["snli_1.0.zip"] = content = zipped(corpus_members("snli_1.0", rows))
    monkeypatch.setattr(snli, "_ARCHIVE", snli._ARCHIVE._replace(sha256=sha256(content)))
    for name in ("glove.6B", "glove.840B.300d"):
        member, width = (f"{name}.100d.txt", 100) if name == "glove.6B" else (f"{name}.txt", 300)
        lines = (
            f"{word} {' '.join([value] * width)}\n"
            for word, value in (("wade", "0.1"), ("herons", "-0.2"))
        )
        mirror.files[f"{name}.zip"] = zipped({member: "".join(lines)})
    sizes = support.flags(units=4, mlp_units=4, max_steps=3, out=tmp_path / "all")
    command, steps = [*sizes, "--models", *MODELS], []

    def stop_in_the_second_run(self, batch, logs=None):
        steps.append(self.progress.step)
        if len(steps) == 5:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(StepMonitor, "on_train_batch_begin", stop_in_the_second_run)
    assert reproduce.main(command) == 128 + signal.SIGINT
    assert reproduce.main(command) == 0
    assert steps == [0, 1, 2] * len(MODELS)
    assert sorted(path[1:] for path, _ in mirror.asked) == sorted(mirror.files)
    tables = (tmp_path / "all" / "tables.md").read_text()
    for name in MODELS:
        record = json.loads((tmp_path / "all" / "results" / f"{name}.json").read_text())
        assert record["config"]["recipe"] == "paper" and record["test"]["n"] == 12
        assert f"| `{name}` | {record['summary']['parameters']:,} |" in tables
