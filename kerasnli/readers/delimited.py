"""Reads CSV and TSV: lines each row up with the header."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice, takewhile

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import candidates, count_sentence_columns, plain_name
from kerasnli.readers.decoding import TextFile
from kerasnli.readers.header import DELIMITERS, Header
from kerasnli.readers.labels import looks_like_label
from kerasnli.readers.quoting import Lines, Quoted, is_quoted_tsv, read_records
from kerasnli.readers.table import Row, excerpt

logger = logging.getLogger(__name__)

_ANNOTATOR_COLUMN = re.compile(r"label\d")
_PROSE = re.compile(r"\s|\w[.?!]$")
_USUAL = ReadOptions()
_LONGEST_NAME = 40
_ROWS_TO_SEE_A_HABIT = 100


def read_delimited(file: TextFile, header: Header, options: ReadOptions) -> Iterator[Row]:
    """Yields the rows below the header. Cells lose the spaces around them, outside quotes.

    Raises:
        InputError: A second header names other columns.
    """

    def body() -> Lines:
        return dropwhile(lambda entry: entry[0] <= header.last_line, file.lines())

    for number, line in takewhile(lambda entry: entry[0] < header.line, file.lines()):
        line = (line or "").strip()
        cells = [cell.strip(' "') for cell in line.split(header.delimiter)]
        if any(looks_like_label(cell, options, short=False) for cell in cells):
            yield number, InputError(f"the row is above the header, on line {header.line}.")
        elif line.strip(' \t,;|"'):
            logger.info("%s, line %d: passing over the title %s.", file.name, number, excerpt(line))
    width = len(header.names)
    if options.quoting:
        quoted = options.quoting == "csv"
    else:
        quoted = (
            header.quoted or header.delimiter != "\t" or is_quoted_tsv(body(), width, file.name)
        )
    first = islice(read_records(body(), header.delimiter, quoted), _ROWS_TO_SEE_A_HABIT)
    widths = [len(cells) for _, text, cells in first if isinstance(cells, list) and text.strip()]
    habit = widths[0] if widths[1:] and len(set(widths)) == 1 else None
    layout = _Layout(header, _distinct(header.names), options, habit)
    for number, _, record in read_records(body(), header.delimiter, quoted):
        if isinstance(record, InputError):
            yield number, record
        elif not any(bare := [cell.strip() for cell in record]):
            continue
        elif layout.is_header(bare):
            layout = layout.after_header(bare, f"{file.name}, line {number}")
        else:
            cells = [str(cell) if isinstance(cell, Quoted) else cell.strip() for cell in record]
            yield number, layout.row(cells, record)


class _Layout:
    """The order of the columns, below one header.

    Args:
        keys: The name of each column in a row.
        habit: The number of cells that the file's first rows all have, if they agree.
    """

    def __init__(
        self, header: Header, keys: list[str], options: ReadOptions, habit: int | None
    ) -> None:
        self._header, self._keys, self._options, self._habit = header, keys, options, habit
        self._plain = [plain_name(name) for name in header.names]
        premise, hypothesis, self._label = (
            [header.names.index(name) for name in candidates(header.names, role, options)]
            for role in ("premise", "hypothesis", "label")
        )
        self._sentences = premise + hypothesis

    def is_header(self, cells: Sequence[str]) -> bool:
        if any(at < len(cells) and cells[at].endswith(".") for at in self._sentences):
            return cells == self._header.names  # Most rows, so this saves time.
        short = [cell for cell in cells if 0 < len(cell) <= _LONGEST_NAME]
        if len(short) < 2 or any(looks_like_label(cell, self._options) for cell in short):
            return cells == self._header.names
        plain = [plain_name(cell) for cell in cells]
        return (
            sorted(filter(None, plain)) == sorted(filter(None, self._plain))
            or any(count_sentence_columns(short, how) == 2 for how in (self._options, _USUAL))
            or any(plain[at : at + 1] == [self._plain[at]] for at in self._label)
        )

    def after_header(self, cells: list[str], where: str) -> "_Layout":
        """Obeys a second header, which joined files have, if it names the same columns."""
        width = len(self._keys)
        plain = [plain_name(cell) for cell in (cells + [""] * width)[:width]]
        if not any(cells[width:]) and plain == self._plain:
            logger.info("%s: passing over a repeated header.", where)
            return self
        if any(cells[width:]) or len(set(plain)) < width or set(plain) != set(self._plain):
            raise InputError(
                f"{where}: a second header, {excerpt(', '.join(cells))}, names other columns "
                "than the first. Give joined files the same header, or pass them one by one."
            )
        logger.info("%s: a second header puts the columns in another order.", where)
        order = [self._plain.index(name) for name in plain]
        header = self._header._replace(names=[self._header.names[at] for at in order])
        return _Layout(header, [self._keys[at] for at in order], self._options, self._habit)

    def row(self, cells: list[str], raw: Sequence[str]) -> dict[str, str] | InputError:
        fitted = cells if len(cells) == len(self._keys) else self._fit(cells, raw)
        if fitted is None:
            return self._wrong_width(len(cells))
        if self._splits_prose(raw) and (prose := self._prose_for_label(fitted)):
            return InputError(
                f"the label's place holds {excerpt(prose)}, so a comma seems to have split a "
                "sentence. Put quotes around text that holds a comma."
            )
        return dict(zip(self._keys, fitted, strict=True))

    def _fit(self, cells: list[str], raw: Sequence[str]) -> list[str] | None:
        """Gives a row the header's width, where no sentence or label can have moved."""
        plain, width = self._plain, len(self._keys)
        votes = [index for index, name in enumerate(plain) if _ANNOTATOR_COLUMN.fullmatch(name)]
        if votes and plain[-1] == "goldlabel" and votes == list(range(votes[0], width - 1)):
            # GLUE: any number of annotators' labels, and then the gold one.
            labels = cells[votes[0] :]
            while len(labels) > len(votes) + 1 and not labels[-1]:
                labels.pop()
            if not labels or not all(looks_like_label(cell, self._options) for cell in labels):
                return None
            spread = (labels[:-1] + [""] * len(votes))[: len(votes)]
            return cells[: votes[0]] + spread + labels[-1:]
        # A label in its place shows that what stands before it is in place too.
        anchors = [
            at
            for at, cell in enumerate(cells[:width])
            if at in self._label or plain[at] in ("label", "goldlabel")
            if cell and looks_like_label(cell, self._options)
        ]
        if len(cells) < width:
            unnamed = all(not plain[at] or at in votes for at in range(len(cells), width))
            return (
                cells + [""] * (width - len(cells))
                if unnamed or len(cells) - 1 in anchors
                else None
            )
        # Empty cells at the end: delimiters too many, or an empty last column that was pushed out.
        last = max(at for at, cell in enumerate(cells) if cell)
        last_sentence = max(self._sentences, default=width)
        habitual = len(cells) == self._habit and not self._splits_prose(raw)
        in_place = (
            last <= last_sentence
            or any(at > last_sentence for at in anchors)
            or (habitual and not self._header.quoted and not self._prose_for_label(cells))
        )
        return cells[:width] if last < width and in_place else None

    def _splits_prose(self, raw: Sequence[str]) -> bool:
        """Tells whether a row has a comma and a space, where the header has bare commas."""
        bare_commas = self._header.delimiter == "," and not self._header.spaced
        unquoted = (cell for cell in raw[1:] if not isinstance(cell, Quoted))
        return bare_commas and any(cell[:1] == " " and cell.strip() for cell in unquoted)

    def _prose_for_label(self, cells: Sequence[str]) -> str | None:
        held = (cells[at] for at in self._label if _PROSE.search(cells[at]))
        return next((cell for cell in held if not looks_like_label(cell, self._options)), None)

    def _wrong_width(self, count: int) -> InputError:
        width, delimiter = len(self._keys), DELIMITERS[self._header.delimiter]
        if count < width:
            fix = f"Look for a missing {delimiter}, or a line break outside quotes."
        elif count == width + 1 and (count == self._habit or self._header.quoted):
            fix = (
                "If rows begin with row names, as R writes them, save with row.names=FALSE. "
                f"Otherwise put quotes around text that holds a {delimiter}."
            )
        else:
            fix = f"Put quotes around text that holds a {delimiter}."
        header = "the header has" if self._header.line else "--columns names"
        cells = f"{count} cell{'' if count == 1 else 's'}"
        return InputError(f"the row has {cells}, but {header} {width}. {fix}")


def _distinct(names: Sequence[str]) -> list[str]:
    """Names each unnamed or repeated column by its position, so that none is lost."""
    keys: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        key = name
        while not key or key in keys or (key != name and key in names):
            key = f"{key or 'column'}_{position}"
        keys[key] = None
    return list(keys)
