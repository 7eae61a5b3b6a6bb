import contextlib
import gzip
import lzma
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.errors import InputError
from kerasnli.vectors.selection import first_vectors, load_vectors
from kerasnli.vectors.vector_files import MAX_LINE_BYTES
from tests.corpora.archives import zipped

TEXT = "the 0.5 -1.0 2.0\ncafé 1e-1 0.0 3.0\n7 4.0 5.0 6.0\n"
CLUTTER = {"README.txt": "Read me.", "__MACOSX/._v.txt": b"\0", "Icon\r": b"", "d/": b""}
FORMS = {
    "glove": TEXT.encode(),
    "header": f"3 3\n{TEXT}".encode(),
    "fasttext": ("3 3\n" + TEXT.replace("\n", " \n")).encode(),
    "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": TEXT.replace(" ", "\t").encode(),
    "aligned": TEXT.replace(" ", "  ").encode(),
    "indented": (" " + TEXT.replace("\n", "\n ")).encode(),
    "blank lines": ("\n" + TEXT.replace("\n", "\n\n")).encode(),
    "no last newline": TEXT.strip().encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zip": zipped({**CLUTTER, "d/v.txt": TEXT}),
    "gzip in zip": zipped({"v.gz": gzip.compress(TEXT.encode())}),
}


def write(folder, content):
    path = folder / "vectors"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form, tmp_path, caplog):
    words, matrix = first_vectors(write(tmp_path, FORMS[form]), 10)
    assert words == ["the", "café", "7"]
    assert matrix.dtype == np.float32
    np.testing.assert_allclose(matrix, [[0.5, -1, 2], [0.1, 0, 3], [4, 5, 6]])
    assert not caplog.text


def test_words_may_hold_spaces_or_look_like_numbers(tmp_path):
    words = ["new york", ". . .", "route 66", "to infinity", "nan", "1.5", "a\u00a0b", "\u0085"]
    path = write(tmp_path, "".join(f"{word} 0.5 {row}.0\n" for row, word in enumerate(words)))
    vectors = first_vectors(path, 10)
    assert vectors.words == words
    assert vectors.matrix[:, 1].tolist() == list(range(len(words)))


@pytest.mark.parametrize("blank", [" ", "", "\t", "\n", "  \r\n"])
@pytest.mark.parametrize("header", ["3 2\n", ""])
@pytest.mark.parametrize("place", [0, 1])
def test_vector_of_white_space_is_left_out(blank, header, place, tmp_path, caplog):
    rows = ["the 0.500 0.750\n", "cat 2.500 2.750\n"]
    rows.insert(place, f"{blank} 1.000 1.250\n")
    path = write(tmp_path, header + "".join(rows))
    for words, matrix in (first_vectors(path, 9), load_vectors(path, {"cat": 1}, frequent=9)):
        assert (words, matrix.tolist()) == (["the", "cat"], [[0.5, 0.75], [2.5, 2.75]])
    assert not caplog.text


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf", "Zs"]), min_size=1),
        min_size=1,
    ),
    st.lists(st.floats(-999_999, 999_999, width=32), min_size=1),
)
def test_written_rows_come_back(tmp_path, words, numbers):
    path = write(tmp_path, "".join(f"{word} {' '.join(map(repr, numbers))}\n" for word in words))
    vectors = first_vectors(path, len(words))
    assert vectors.words == words
    assert vectors.matrix.tolist() == [numbers] * len(words)


@pytest.mark.parametrize("wanted", ["the", "bad"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("bad 0.1 0.2", "3 numbers.*found 2"),
        ("bad 0.1 0.2 0.3 0.4", "3 numbers.*found 4"),
        ("bad 1 2 3 4", "3 numbers.*found 4"),
        ("bad", "3 numbers.*found 0"),
        ("bad 0.1 NaN 0.3", '"bad" holds "NaN"'),
        ("bad 0.1 0.2 -inf", '"bad" holds "-inf"'),
        ("bad 0.1 1e30 0.3", '"bad" holds "1e30".*under 1,000,000'),
        ("bad 1e-5 0.2 -3.4E+38", '"bad" holds "-3.4E'),
        (f"bad {-1e30:f} 0.2 0.3", '"bad" holds "-1000'),
        (" bad 0.1 0.2", "3 numbers.*found 2"),
    ],
)
def test_bad_row_is_named_whether_wanted_or_not(row, message, wanted, tmp_path):
    with pytest.raises(InputError, match=f"vectors, line 4: .*{message}"):
        load_vectors(write(tmp_path, f"{TEXT}{row}\n"), {wanted: 1})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "a 1e99 0 0", 'line 4.*"1e99"'),
        (TEXT + "a 0,5 0 0", 'line 4.*"0,5"'),
        (TEXT + "a  0.1 0.2", "line 4.*found 2"),
        ("3 4\n" + TEXT, "line 2.*4 numbers, as line 1"),
        ("", "no vectors"),
        ("3 3\n", "no vectors"),
        ("premise,hypothesis\n", "line 1: expected a word and its numbers"),
        (TEXT.encode("utf-16"), "UTF-8 text"),
        (b"1 3\nthe " + np.float32([1, 2, 3]).tobytes(), "binary"),
        (b"x" * MAX_LINE_BYTES, "line 1: longer than"),
        (FORMS["gzip"][:-12], "cut short"),
        (FORMS["zip"][:-30], "cut short"),
        (zipped({"v": TEXT}, zipfile.ZIP_STORED).replace(b"0.5", b"0.6"), "damaged"),
        (zipped(CLUTTER), "no data file"),
    ],
    ids=lambda value: repr(value[-12:]),
)
def test_unreadable_file_is_explained(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_vectors(write(tmp_path, content), {"a": 1})


def test_damage_anywhere_in_a_zip_is_explained_or_harmless(tmp_path):
    whole = zipped({"é.txt": TEXT})
    for place in range(len(whole)):
        path = write(tmp_path, whole[:place] + bytes([whole[place] ^ 0x80]) + whole[place + 1 :])
        with contextlib.suppress(InputError):
            assert first_vectors(path, 9).words == ["the", "café", "7"]


def test_zip_member_is_chosen_by_name(tmp_path):
    path = write(tmp_path, zipped({**CLUTTER, "d/a.txt": "x 1.0\n", "d/b.txt": "x 2.0\n"}))
    assert load_vectors(f"{path}::d/a.txt", {"x": 1}).matrix.tolist() == [[1]]
    assert load_vectors(f"{path}::b.txt", {"x": 1}).matrix.tolist() == [[2]]
    for source in (path, f"{path}::c.txt"):
        with pytest.raises(InputError, match="as in .*::d/a.txt. Found: d/a.txt, d/b.txt"):
            first_vectors(source, 1)
    with pytest.raises(InputError, match="not a zip"):
        first_vectors(f"{write(tmp_path, TEXT)}::a.txt", 1)


def test_missing_rows_and_undecodable_words_are_reported(tmp_path, caplog):
    path = write(tmp_path, b"9 1\na 1.0\ncaf\xc3 2.0\n")
    assert first_vectors(path, 9).words == ["a"]
    assert "2 rows, but its header says 9" in caplog.text
    assert "left out 1 words" in caplog.text
