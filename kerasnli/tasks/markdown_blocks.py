"""Reads Markdown, and so also plain prose, as blocks."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from kerasnli.tasks.blocks import Block, Span, Traced, labelled
from kerasnli.tasks.passages import sentence_starts

# What these rules read would leave the text, or no longer be spelt as it is written.
_UNREAD = ["code", "reference", "entity", "escape", "autolink", "image", "strikethrough"]
_MARKDOWN = MarkdownIt("js-default").disable(_UNREAD)
_MOST_FALSE_MARKS = 5  # In one paragraph. Each costs a parse.
_LISTS = ("bullet_list", "ordered_list")
_BULLET = re.compile(r"(?m)^( *)[•◦▪‣](?= )")
_SPEAKER = re.compile(r"(?m)^(?:[\[(]?\d[\d:/. -]*[\])]? )?([A-Z][\w.'-]*(?: [\w.'-]+){0,2}:)\s")


class _Under(NamedTuple):
    leads: tuple[str, ...] = ()
    above: Span | None = None

    def led_by(self, lead: Traced) -> "_Under":
        return _Under((*self.leads, lead.text), lead.span)


def markdown_blocks(text: str) -> list[Block]:
    """The blocks of a text, without the marks of its markup."""
    return list(_Reader(text).blocks())


def _is_finished(text: str) -> bool:
    return bool(re.search(r"[.!?:][\W_]*$", text[-20:]))


def _last_sentence(body: Traced) -> Traced:
    """The end of a paragraph, which what follows goes on from."""
    return body.cut(max(sentence_starts(body.text.replace("\n", " "))))


class _Reader:
    def __init__(self, text: str) -> None:
        # Each change keeps the length, so that a place in this is one in the text as written.
        plain = text.replace("\r\n", " \n").replace("\r", "\n")
        self._written, self._text = text, _BULLET.sub(r"\1-", plain)
        self._headings: dict[int, Traced] = {}
        self._parse()
        for _ in range(_MOST_FALSE_MARKS):
            if not (wrapped := list(self._wrapped_prose(self._tree))):
                break
            characters = list(self._text)
            for line in wrapped:
                characters[self._lines[line] - 1] = " "
            self._text = "".join(characters)
            self._parse()

    def blocks(self) -> Iterator[Block]:
        return self._within(self._tree, _Under())

    def _parse(self) -> None:
        self._tree = SyntaxTreeNode(_MARKDOWN.parse(self._text))
        self._lines = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]

    def _wrapped_prose(self, parent: SyntaxTreeNode) -> Iterator[int]:
        """Lines that only look like markup, as where a sentence is wrapped before a dash."""
        for before, node in pairwise(parent.children):
            first, end = _lines_of(node)
            if before.type != "paragraph" or _lines_of(before)[1] != first:
                continue
            if _is_finished(before.children[0].content):
                continue
            lines = [line for line in self._source(first, end).split("\n") if line.strip()]
            is_list = len(node.children) > 1 and all(line[:1] in "-+* 0123456789" for line in lines)
            if node.type == "blockquote" or (node.type in _LISTS and not is_list):
                yield from range(first, first + len(lines))
            elif node.type == "heading" and not node.children[0].content[:1].isupper():
                yield from (n for n in (first, end) if self._source(n, n + 1).strip())

    def _within(self, parent: SyntaxTreeNode, outer: _Under) -> Iterator[Block]:
        under, before = outer, None
        for node, after in zip_longest(parent.children, parent.children[1:]):
            body = None
            if node.type == "heading":
                yield from self._heading(node)
            elif node.type in ("paragraph", "fence"):
                body = self._paragraph(node)
                yield from self._turns(body, under)
            elif node.type == "table":
                yield from self._rows(node, under)
            elif node.type in _LISTS:
                if before and (parent.type == "list_item" or not _is_finished(before.text)):
                    under = outer.led_by(_last_sentence(before))
                if self._headings and not under.above:
                    under = under._replace(above=self._headings[max(self._headings)].span)
                yield from self._items(node, under, outer)
            else:
                yield from self._within(node, under)
            before = body if body and body.text.strip() else None
            if before and before.text.rstrip().endswith(":"):
                under = outer.led_by(_last_sentence(before))
            elif node.type not in _LISTS or after is None or after.type not in _LISTS:
                under = outer  # Only a list that changes its marks keeps its lead-in.

    def _items(self, node: SyntaxTreeNode, under: _Under, outer: _Under) -> Iterator[Block]:
        """With no blank line before it, Markdown takes a new lead-in for the end of an item."""
        for item in node.children:
            blocks = list(self._within(item, under))
            if blocks and (body := blocks[-1].body).text.endswith(":"):
                lead = body.cut(cut := body.text.rfind("\n") + 1)
                line = self._text.rfind("\n", 0, lead.span[0]) + 1
                if cut and not self._text[line].isspace():
                    blocks[-1].body, under = body.cut(0, cut - 1), outer.led_by(lead)
                    blocks.append(self._block(lead, outer))
            yield from blocks

    def _block(self, body: Traced, under: _Under, subject: str = "") -> Block:
        headings = tuple(heading.text for heading in self._headings.values())
        return Block(body, headings, under.leads, subject, under.above)

    def _heading(self, node: SyntaxTreeNode) -> Iterator[Block]:
        level, body = int(node.tag[1]), self._paragraph(node)
        self._headings = {n: heading for n, heading in self._headings.items() if n < level}
        if body.text:
            yield Block(body, self._block(body, _Under()).headings, is_heading=True)
            self._headings[level] = body

    def _turns(self, body: Traced, under: _Under) -> Iterator[Block]:
        """A paragraph whose lines start with "Name:" is a dialogue, or fields with their values."""
        turns = list(_SPEAKER.finditer(body.text))
        if not turns or turns[0].start():
            yield self._block(body, under)
            return
        for turn, end in zip(turns, [*(t.start() for t in turns[1:]), None], strict=True):
            yield self._block(body.cut(turn.start(), end), under, turn[1])

    def _rows(self, table: SyntaxTreeNode, under: _Under) -> Iterator[Block]:
        header, *rows = (self._cells(row) for part in table.children for row in part.children)
        if (title := Traced.joined(header, ", ")).text:
            yield Block(title, self._block(title, under).headings, is_heading=True)
            under = under._replace(above=title.span)
        for cells in rows:
            fields = [labelled(name.text, cell) for name, cell in zip(header, cells, strict=True)]
            yield self._block(Traced.joined(fields, ", "), under, f"{fields[0].text},")

    def _cells(self, row: SyntaxTreeNode) -> list[Traced]:
        at, end = (self._lines[line] for line in _lines_of(row))
        cells = []
        for cell in row.children:
            cells.append(self._inline(cell.children[0], at, end))
            at = cells[-1].span[1] if cells[-1].text else at
        return cells

    def _paragraph(self, node: SyntaxTreeNode) -> Traced:
        first, end = _lines_of(node)
        start, stop = self._lines[first], min(self._lines[end], len(self._text))
        if node.type == "fence":
            code = Traced.of(self._text, min(self._lines[first + 1], stop), stop)
            return code.without(re.compile(rf"{node.markup}\s*$"))
        return self._inline(node.children[0], start, stop)

    def _inline(self, inline: SyntaxTreeNode, at: int, end: int) -> Traced:
        """Finds each word where it is written. The marks between the words are left out."""
        parts: list[Traced] = []
        is_apart = False
        for token in (inline.token and inline.token.children) or []:
            if token.type == "link_close":
                at = max(at, self._text.find(")", at, end) + 1)
            for word in re.findall(r"\s+|\S+", " " if "break" in token.type else token.content):
                if word.isspace():
                    is_apart = bool(parts)
                    continue
                start = self._text.find(word, at, end)
                gap = self._written[at : max(at, start)]
                if is_apart:
                    parts.append(Traced.at("\n" if re.search("[\r\n]", gap) else " ", at))
                elif parts and re.fullmatch(r"\d\*+\d", self._text[at - 1 : start + 1]):
                    parts.append(Traced.at(gap, at))  # As in 2*3*4.
                is_apart = False
                if start < 0:  # A cell spells its bars with a backslash.
                    parts.append(Traced.at(word, min(at, end - 1)))
                else:
                    parts.append(Traced.of(self._text, start, at := start + len(word)))
        return Traced.joined(parts)

    def _source(self, first: int, end: int) -> str:
        return self._text[self._lines[first] : self._lines[min(end, len(self._lines) - 1)]]


def _lines_of(node: SyntaxTreeNode) -> Sequence[int]:
    assert node.map
    return node.map
