"""What `predict` writes, where and when, with a small run that has labels of its own."""

import csv
import io
import os
import pty
import signal
import stat
import sys

import pytest
import tensorflow as tf

import kerasnli
from kerasnli.cli import main, predict
from tests import support
from tests.cli.running import output_of, read_rows, write_rows

pytestmark = pytest.mark.xdist_group("predict")

LABELS = ("=", "#", "-ve", "a,b", "@x")
CONTROLS = "\x1b[31m\x07\x7f\x9b\u202e"
ROWS = [{"id": n, "premise": "a dog " * (7 - n), "hypothesis": f"cat {n}"} for n in range(7)]
TOO_LONG = {"premise": "a " * 600, "hypothesis": "b"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    config = support.tiny_config("bow", labels=LABELS)
    pairs = [(row["premise"], row["hypothesis"], LABELS[row["id"] % 5]) for row in ROWS]
    folder = tmp_path_factory.mktemp("predict")
    rows = [dict(zip(("premise", "hypothesis", "label"), pair, strict=True)) for pair in pairs]
    file = str(write_rows(folder / "pairs.jsonl", rows))
    data = kerasnli.prepare(config.replace(train=file, dev=file))
    kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor).save(folder / "run")
    return folder / "run"


@pytest.fixture
def predicted(run, tmp_path, monkeypatch):
    """Runs `predict` on rows, two at a time."""
    monkeypatch.setattr(predict, "CHUNK", 2)

    def call(rows, *flags, **how):
        file = write_rows(tmp_path / "in.jsonl", rows)
        return output_of("predict", "--input", file, "--run", run, *flags, **how)

    return call


@pytest.fixture
def before_scoring(monkeypatch):
    """Has a function called before each chunk is scored."""
    answers = kerasnli.Run.answers

    def install(function):
        def watched(*arguments, **named):
            function()
            return answers(*arguments, **named)

        monkeypatch.setattr(kerasnli.Run, "answers", watched)

    return install


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "old.csv").write_text("old")
    return tmp_path / "out" / "old.csv"


def is_untouched(old):
    return list(old.parent.iterdir()) == [old] and old.read_text() == "old"


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_every_form_has_the_run_s_labels_in_the_input_s_order(run, predicted):
    sides = ([row[side] for row in ROWS] for side in ("premise", "hypothesis"))
    expected = kerasnli.load(run).predict(*sides)
    as_json, as_csv = read_rows(predicted(ROWS, "--json")), table(predicted(ROWS, "--csv"))
    lines = predicted(ROWS).splitlines()
    for row, wanted, j, c, line in zip(ROWS, expected, as_json, as_csv, lines, strict=True):
        shares = pytest.approx(wanted.probabilities, abs=1e-6)
        assert j == {**row, "label": wanted.label, "probabilities": shares}
        assert (c["id"], c["label"]) == (str(row["id"]), wanted.label)
        assert {name: float(c[f"probability_{name}"]) for name in LABELS} == shares
        assert line.split()[:1] + line.split()[1::2] == [wanted.label, *LABELS]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_file_of_predictions_reads_back(run, predicted, tmp_path, name):
    gold = [LABELS[row["id"] % 5] for row in ROWS]
    rows = [{**row, "label": label} for row, label in zip(ROWS, gold, strict=True)]
    predicted(rows, "--out", tmp_path / name)
    answers = [row["label"] for row in read_rows(predicted(rows, "--json"))]
    for column, expected in ((None, gold), ("label", answers)):
        reading = kerasnli.ReadOptions(labels=LABELS, label_column=column)
        pairs = kerasnli.read_pairs(tmp_path / name, reading).pairs
        assert [LABELS[pair.label] for pair in pairs] == expected
    own = output_of("evaluate", tmp_path / name, "--run", run, "--label-column", "label", "--json")
    assert read_rows(own)[0]["accuracy"] == 1


def test_each_chunk_is_written_before_the_next_is_scored(predicted, before_scoring):
    written = []
    before_scoring(lambda: written.append(sys.stdout.getvalue().count("\n")))
    predicted(ROWS, "--json")
    assert written == [0, 2, 4, 6]


def test_a_column_of_the_last_row_alone_is_kept_and_named_as_in_one_chunk(predicted):
    rows = [{**ROWS[0], "label": "x"}, *ROWS[1:], {**ROWS[0], "input_label": "y", "note": "z"}]
    first, *_, last = table(predicted(rows, "--csv"))
    assert (first["input_input_label"], last["input_label"], last["note"]) == ("x", "y", "z")
    first, *_, last = read_rows(predicted(rows, "--json"))
    assert (first["input_input_label"], last["input_label"]) == ("x", "y") and "note" not in first


@pytest.mark.parametrize(
    "bad", [{"premise": "", "hypothesis": "b"}, TOO_LONG], ids=["empty", "long"]
)
def test_a_late_bad_row_leaves_the_old_file(predicted, old, capsys, bad):
    predicted([*ROWS, bad], "--out", old, status=2)
    assert "line 8" in capsys.readouterr().err and is_untouched(old)


def test_a_chunk_of_bad_rows_is_skipped_but_a_file_of_them_is_refused(predicted, old, capsys):
    rows = table(predicted([TOO_LONG, TOO_LONG, *ROWS[:2], TOO_LONG], "--skip-bad-rows", "--csv"))
    assert [row["id"] for row in rows] == ["0", "1"]
    predicted([TOO_LONG] * 3, "--skip-bad-rows", "--out", old, status=2)
    assert "no usable pair" in capsys.readouterr().err and is_untouched(old)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=["TERM", "HUP"])
def test_a_signal_leaves_the_old_file_and_no_partial_one(predicted, before_scoring, old, number):
    def send():
        assert len(list(old.parent.iterdir())) == 2 and callable(signal.getsignal(number))
        signal.raise_signal(number)

    before_scoring(send)
    previous = signal.signal(number, signal.SIG_DFL)
    try:
        predicted(ROWS, "--out", old, status=128 + number)
        assert is_untouched(old) and signal.getsignal(number) == signal.SIG_DFL
        signal.signal(number, signal.SIG_IGN)  # As under nohup.
        before_scoring(lambda: signal.raise_signal(number))
        predicted(ROWS, "--out", old)
    finally:
        signal.signal(number, previous)


@pytest.mark.parametrize(
    "error, message",
    [
        (MemoryError(), "out of memory"),
        (tf.errors.InternalError(None, None, "CUDA_ERROR_OUT_OF_MEMORY"), "out of memory"),
        (tf.errors.ResourceExhaustedError(None, None, "OOM when allocating\n..."), "out of memory"),
        (
            tf.errors.ResourceExhaustedError(None, None, "failed to allocate memory"),
            "out of memory",
        ),
        (tf.errors.ResourceExhaustedError(None, None, "ROOM/x; No space left"), "No space left"),
    ],
)
def test_running_out_is_one_message(predicted, before_scoring, old, capsys, error, message):
    def fail():
        raise error

    before_scoring(fail)
    predicted(ROWS, "--out", old, status=2)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and message in line and is_untouched(old)


def test_out_goes_through_a_link_and_keeps_the_mode(predicted, old):
    old.chmod(0o600)
    old.with_name("link.csv").symlink_to(old)
    predicted(ROWS, "--out", old.with_name("link.csv"))
    assert old.read_text().startswith("\ufeffid,") and len(table(old.read_text())) == len(ROWS)
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


def test_out_goes_through_a_fifo_and_standard_output(predicted, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        predicted(ROWS, "--csv", "--out", tmp_path / "fifo")
        assert reader.read() == predicted(ROWS, "--csv", "--out", "/dev/stdout")


def test_control_characters_are_escaped_when_shown_and_whole_in_files(predicted, tmp_path):
    text = f"a{CONTROLS}\rb\r\nc"
    rows = [{**ROWS[0], text: text}]
    as_json, as_csv = predicted(rows, "--json"), predicted(rows, "--csv")
    assert as_json[:-1].isprintable() and read_rows(as_json)[0][text] == text
    assert as_csv.replace("\n", "").isprintable() and r"a\x1b[31m\x07\x7f\x9b\u202e" in as_csv
    predicted(rows, "--out", tmp_path / "out.csv")
    assert table((tmp_path / "out.csv").read_bytes().decode())[0][text] == text

    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal):
        predicted(rows, "--csv", "--out", os.ttyname(terminal))
        assert rb"a\x1b[31m" in shown.read(4096)


def test_control_characters_in_messages_are_escaped(run, tmp_path, capsys):
    file = write_rows(tmp_path / f"{CONTROLS}\n.jsonl", [TOO_LONG, ROWS[0]])
    output_of("predict", "--input", file, "--run", run, "--skip-bad-rows")
    output_of("predict", "--input", file, "--run", run, status=2)
    with pytest.raises(SystemExit):
        main(["models", CONTROLS])
    lines = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert len(lines) == 3 and all(line.isprintable() and r"\x1b[31m" in line for line in lines)
