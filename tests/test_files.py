"""Outputs that lose nothing, and a cache that is private."""

import os
import stat
import zipfile
from pathlib import Path

import pytest

from kerasnli import files, outputs
from kerasnli.errors import InputError, printable
from kerasnli.storage import manifest

# Not even root can make a file here.
READ_ONLY = Path("/proc")
needs_proc = pytest.mark.skipif(not READ_ONLY.is_dir(), reason="needs /proc")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def write(target, text="new", inputs=()):
    with outputs.output_path(target, inputs) as path, path.open("a") as file:
        file.write(text)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    return tmp_path / "old.csv"


def test_printable_spells_out_controls_and_leaves_text_alone():
    assert printable("\x1b[2J\0\x7f\x9b\u202e\udc9b\r\n") == r"\x1b[2J\x00\x7f\x9b\u202e\udc9b\r\n"
    assert printable("café שלום 👩‍🔬 a\\b\n", keep="\n") == "café שלום 👩‍🔬 a\\b\n"


def test_the_default_cache_becomes_private(tmp_path, monkeypatch):
    monkeypatch.delenv("KERASNLI_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "kerasnli" / "sentences").mkdir(parents=True)
    for folder in (tmp_path, *tmp_path.rglob("*")):
        folder.chmod(0o755)
    folder = files.cache_dir("sentences")
    assert [mode(path) for path in (folder, folder.parent, tmp_path)] == [0o700, 0o700, 0o755]


def test_folders_that_the_user_chose_keep_their_modes(tmp_path, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE", str(tmp_path))
    (tmp_path / "team").mkdir()
    (tmp_path / "downloads").symlink_to("team")
    for folder in (tmp_path, tmp_path / "team"):
        folder.chmod(0o775)
    assert mode(files.cache_dir("sentences")) == 0o700
    assert mode(files.cache_dir("downloads")) == mode(files.cache_dir()) == 0o775


@pytest.mark.parametrize("kept", [0o600, 0o640, 0o666])
def test_a_file_and_its_partial_keep_the_mode(old, kept):
    old.chmod(kept)
    with outputs.output_path(old) as partial:
        assert mode(partial) == kept and old.read_text() == "old"
        partial.write_text("new")
    assert (mode(old), old.read_text()) == (kept, "new")


def test_a_failure_leaves_the_old_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt), outputs.output_path(old) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.parametrize("name", ["old.csv", "absent/new.csv"])
def test_a_link_is_written_through(old, name):
    link = old.with_name("link")
    link.symlink_to(name)
    write(link)
    assert link.is_symlink() and (old.parent / name).read_text() == "new"


def test_a_fifo_is_written_through(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(tmp_path / "fifo")
        assert reader.read() == "new" and (tmp_path / "fifo").is_fifo()


def test_an_open_descriptor_is_appended_to(old):
    with old.open("a") as log:
        old.with_name("stdout").symlink_to(f"/dev/fd/{log.fileno()}")
        write(old.with_name("stdout"))
    assert old.read_text() == "oldnew"


@pytest.mark.parametrize("name", ["x" * 251 + ".csv", "語" * 83 + ".csv"], ids=["ascii", "wide"])
def test_the_longest_name_can_be_written(tmp_path, name):
    write(tmp_path / name)
    assert os.listdir(tmp_path) == [name]


def test_no_way_of_naming_an_input_replaces_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr("dev.csv", "")
    os.symlink("d.zip", "soft")
    os.link("d.zip", "hard")
    with open("d.zip") as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        for source in ("d.zip", "d.zip::dev.csv", "soft", "hard::dev.csv", "-"):
            for target in ("d.zip", "soft", "hard", "absent/../d.zip"):
                with pytest.raises(InputError, match="would replace the input"):
                    write(Path(target), inputs=[None, "absent.csv", source])
    assert zipfile.is_zipfile("d.zip")


@pytest.mark.parametrize(
    "marker, name",
    [
        *[("run.json", name) for name in (manifest.MANIFEST, manifest.CONFIG, manifest.WEIGHTS)],
        *[("run.json", name) for name in (manifest.VOCABULARY, manifest.CHECKPOINT)],
        *[("run.json", name) for name in (manifest.HISTORY, manifest.SUMMARY, "logs/train/x")],
        ("parser.json", "weights.npz"),
        ("search.json", "trials.csv"),
        ("saved_model.pb", "variables/variables.index"),
    ],
)
def test_a_kept_folder_s_own_names_are_refused_and_others_are_not(tmp_path, marker, name):
    (tmp_path / marker).touch()
    (tmp_path / "link").symlink_to(name)
    for target in (name, "link"):
        with pytest.raises(InputError, match="is a part of the"):
            outputs.check_output(tmp_path / target)
    for text in ("first", "second"):
        write(tmp_path / "predictions.csv", text)
    assert (tmp_path / "predictions.csv").read_text() == "second"


def test_the_shipped_model_and_parser_are_refused():
    files_shipped = [path for path in manifest.SHIPPED_RUN.parent.rglob("*") if path.is_file()]
    assert len(files_shipped) > 5
    for path in files_shipped:
        with pytest.raises(InputError, match="is a part of the"):
            outputs.check_output(path)


def test_a_file_that_a_run_links_to_is_an_input(old):
    (run := old.with_name("run")).mkdir()
    (run / "run.json").touch()
    (run / "weights.npz").symlink_to(old)
    with pytest.raises(InputError, match="would replace the input"):
        outputs.check_output(old, [run])


@pytest.mark.parametrize(
    "check", [outputs.check_output, outputs.check_folder, outputs.check_vacant]
)
@pytest.mark.parametrize(
    "name, cause",
    [
        ("old.csv/x", "Not a directory"),
        ("x" * 300, "too long"),
        ("absent/" + "x" * 300, "too long"),
        ("loop", "symbolic links"),
        pytest.param(READ_ONLY / "new" / "x", "in /proc", marks=needs_proc),
    ],
    ids=["under a file", "long", "long and deep", "loop", "read-only"],
)
def test_a_place_that_cannot_be_written_is_refused(old, check, name, cause):
    old.with_name("loop").symlink_to("loop")
    with pytest.raises(InputError, match=f"cannot write .*{cause}"):
        check(old.parent / name)
    assert sorted(os.listdir(old.parent)) == ["loop", "old.csv"]


def test_a_read_only_file_is_not_replaced(old, monkeypatch):
    old.chmod(0o444)
    if os.geteuid() == 0:  # Root may write any file, so answer as for its owner.
        monkeypatch.setattr(os, "access", lambda path, _: bool(mode(path) & stat.S_IWUSR))
    with pytest.raises(InputError, match="read-only"):
        write(old)


def test_an_empty_folder_is_filled_in_place_and_only_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KeyboardInterrupt), outputs.output_folder(Path(".")) as partial:
        (partial / "half").touch()
        raise KeyboardInterrupt
    with outputs.output_folder(Path(".")) as partial:
        (partial / "whole").touch()
    assert os.listdir(".") == ["whole"]
    with pytest.raises(InputError, match="already exists"):
        outputs.check_vacant(tmp_path)
