"""Bracketed parses to SHIFT/REDUCE transitions and back. Nothing here recurses."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kerasnli.constants import MAX_PARSE_BYTES, MAX_TOKENS, REDUCE, SHIFT
from kerasnli.errors import InputError, printable

# Only ASCII white space divides words: SNLI joins a token such as "2 1/2" with a no-break space.
_PIECE = re.compile(r"[()]|[^() \t\r\n\f\v]+")

# Where a phrase's head is, after Collins (1999). Searches are tried in turn, each from the left
# ("<") or the right (">"). Within one, tags are in order of preference, and those joined by "|"
# are equals. With no match, the head is the child at which the last search starts.
_NOUN_HEAD = (
    "> NN|NNP|NNPS|NNS|NML|NX|POS|JJR; < NP PRP; > $|ADJP|PRN|FW; > CD; "
    "> JJ|JJS|RB|QP|DT|WDT|RBR|ADVP"
)
_HEAD_RULES = {
    "ADJP": "< $; > NNS|NN|JJ|QP|VBN|VBG; < ADJP; > JJR|JJS|DT|RB|RBR|CD|IN|VBD; < ADVP NP",
    "ADVP": "< ADVP IN; > RB|RBR|RBS|JJ|JJR|JJS; > RP|DT|NN|CD|NP|VBN|NNP|CC|FW|NNS|ADJP|NML",
    "CONJP": "> CC RB IN",
    "FRAG": ">",
    "LST": "> LS :",
    "NAC": "< NN NNS NML NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW",
    "NML": _NOUN_HEAD,
    "NP": _NOUN_HEAD,
    "NX": _NOUN_HEAD,
    "PP": "> IN TO VBG VBN RP FW JJ SYM; < PP",
    "PRN": "< VP NP PP SQ S SINV SBAR ADJP ADVP INTJ WHNP NAC VBP JJ NN NNP",
    "PRT": "> RP",
    "QP": "< $ IN NNS NN JJ CD PDT DT RB NCD QP JJR JJS",
    "RRC": "< RRC; > VP ADJP NP PP ADVP",
    "S": "< TO VP S FRAG SBAR ADJP UCP NP",
    "SBAR": "< WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG",
    "SBARQ": "< SQ S SINV SBARQ FRAG SBAR",
    "SINV": "< VBZ VBD VBP VB MD VBN VP S SINV ADJP NP",
    "SQ": "< VBZ VBD VBP VB MD VP SQ",
    "UCP": ">",
    "VP": "< TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS JJ NP NNP",
    "WHADJP": "< WRB WHADVP RB JJ ADJP JJR",
    "WHADVP": "> WRB WHADVP",
    "WHNP": "< WDT WP WP$ WHADJP WHPP WHNP",
    "WHPP": "> IN TO FW",
    "X": "> S VP ADJP NP SBAR PP X",
}
_HEAD_SEARCHES = {
    phrase: [
        (side == "<", [frozenset(rank.split("|")) for rank in ranks])
        for side, *ranks in map(str.split, rule.split(";"))
    ]
    for phrase, rule in _HEAD_RULES.items()
}
_PUNCTUATION = frozenset({"''", "``", "-LRB-", "-RRB-", ".", ":", ","})
_TAGS = frozenset(_HEAD_RULES).union(
    *(rank for searches in _HEAD_SEARCHES.values() for _, ranks in searches for rank in ranks),
    ("INTJ", "UH", "LS", "PRP$"),
)


class Tree(NamedTuple):
    """A binary tree: N tokens, and the 2N-1 transitions that build it from left to right."""

    tokens: tuple[str, ...]
    transitions: tuple[int, ...]


def read_tree(text: str) -> Tree:
    """Reads a tree in SNLI's binary format, such as `( ( a cat ) naps )`.

    A sentence of one word is the bare word, or `( word )`. Brackets may touch words.

    Raises:
        InputError: The tree is malformed or past a limit.
    """
    pieces = _split(text)
    if len(pieces) == 3 and pieces[0] == "(" and pieces[2] == ")" and pieces[1] not in ("(", ")"):
        return Tree((pieces[1],), (SHIFT,))
    tokens: list[str] = []
    transitions = []
    parts = 0  # Of the innermost open bracket.
    outer_parts = []
    for piece in pieces:
        if piece == "(":
            outer_parts.append(parts)
            parts = 0
        elif piece == ")":
            if not outer_parts:
                raise InputError('the tree has a ")" that closes nothing.')
            if parts != 2:
                raise InputError(
                    f"the tree is not binary: the bracket that closes after word {len(tokens)} "
                    f"holds {parts} part{'' if parts == 1 else 's'}. Each must hold two."
                )
            parts = outer_parts.pop() + 1
            transitions.append(REDUCE)
        else:
            parts += 1
            tokens.append(piece)
            transitions.append(SHIFT)
    return _finish(tokens, transitions, len(outer_parts), parts)


def tidy_tree(text: str) -> str:
    """Checks a binary tree, and returns what `format_tree(*read_tree(text))` does, sooner."""
    tokens = read_tree(text).tokens
    return tokens[0] if len(tokens) == 1 else " ".join(_split(text))


def read_penn_tree(text: str) -> Tree:
    """Reads a Penn Treebank parse, such as `(S (NP (DT a) (NN cat)) (VP (VBZ naps)))`.

    It is binarised as SNLI's parses are. Chains of single children collapse. In a wider phrase,
    the head joins what follows it, nearest first, and then what precedes it. Empty elements
    (`-NONE-`) are dropped.

    Raises:
        InputError: The tree is malformed or past a limit.
    """
    tokens: list[str] = []
    # A phrase's REDUCEs are known only when it closes, so they are counted by the word they follow.
    reduces_after: list[int] = []
    children: list[tuple[str, int]] = []  # Of the innermost open phrase: (tag, last word).
    open_phrases: list[tuple[str, list[tuple[str, int]]]] = []
    pieces = _split(text)
    for before, piece in zip(["", *pieces], pieces, strict=False):
        if piece == "(":
            open_phrases.append(("", children))
            children = []
        elif piece == ")":
            if not open_phrases:
                raise InputError('the tree has a ")" that closes nothing.')
            tag, siblings = open_phrases.pop()
            if before in ("(", tag) and not children and tag != "-NONE-":
                raise InputError(f"the tree has a bracket with no word in it: ({printable(tag)}).")
            if len(children) > 1:
                tags = [child_tag for child_tag, _ in children]
                if "" in tags:
                    raise InputError("the tree has a word or phrase with no tag. Write (TAG word).")
                head = _find_head(_plain_tag(tag), tags)
                for _, last_word in children[head + 1 :]:
                    reduces_after[last_word] += 1
                reduces_after[-1] += head
            if children:
                siblings.append((_plain_tag(tag), len(tokens) - 1))
            children = siblings
        elif before == "(":
            open_phrases[-1] = (piece, open_phrases[-1][1])
        elif not open_phrases or open_phrases[-1][0] != "-NONE-":
            children.append(("", len(tokens)))
            tokens.append(piece)
            reduces_after.append(0)
    transitions = [step for count in reduces_after for step in (SHIFT, *[REDUCE] * count)]
    return _finish(tokens, transitions, len(open_phrases), len(children))


def is_penn_tag(word: str) -> bool:
    """Tells whether a word is the Penn Treebank's tag for a phrase or a class of words."""
    return word[0].isalpha() and _plain_tag(word) in _TAGS


def format_tree(tokens: Sequence[str], transitions: Iterable[int]) -> str:
    """Writes a tree in SNLI's binary format. A bracket in a token becomes -LRB- or -RRB-.

    Raises:
        InputError: The transitions do not build one tree over the tokens.
    """
    nodes = spans(transitions)
    if nodes[-1][1] != len(tokens):
        raise InputError(f"the transitions shift {nodes[-1][1]} words, not {len(tokens)}.")
    words = [token.replace("(", "-LRB-").replace(")", "-RRB-") for token in tokens]
    for start, end in nodes:
        if end - start > 1:
            words[start] = "( " + words[start]
            words[end - 1] += " )"
    return " ".join(words)


def spans(transitions: Iterable[int]) -> list[tuple[int, int]]:
    """Returns (start, end) of all 2N-1 nodes in post-order. A node covers `tokens[start:end]`.

    Raises:
        InputError: The transitions do not build one tree.
    """
    nodes: list[tuple[int, int]] = []
    starts: list[int] = []
    end = 0
    for transition in transitions:
        if transition == SHIFT:
            starts.append(end)
            end += 1
        elif transition != REDUCE:
            raise InputError(
                f"transition {transition} is not SHIFT ({SHIFT}) or REDUCE ({REDUCE})."
            )
        elif len(starts) < 2:
            raise InputError(f"transition {len(nodes) + 1} reduces with no two nodes to join.")
        else:
            starts.pop()
        nodes.append((starts[-1], end))
    if len(starts) != 1:
        raise InputError(f"the transitions leave {len(starts)} trees, not one.")
    return nodes


def _split(text: str) -> list[str]:
    if len(text.encode("utf-8", "replace")) > MAX_PARSE_BYTES:
        raise InputError(f"the tree is longer than the limit of {MAX_PARSE_BYTES:,} bytes.")
    if text.isprintable():  # Its only white space is the plain space, and this is quicker.
        return text.replace("(", " ( ").replace(")", " ) ").split()
    return _PIECE.findall(text)


def _finish(tokens: list[str], transitions: list[int], unclosed: int, roots: int) -> Tree:
    if unclosed:
        raise InputError(f'the tree has {unclosed} "(" that nothing closes.')
    if not tokens:
        raise InputError("the tree has no words.")
    if roots != 1:
        raise InputError(f"the tree has {roots} parts with no bracket around them all.")
    if len(tokens) > MAX_TOKENS:
        raise InputError(f"the tree has {len(tokens):,} words. The limit is {MAX_TOKENS}.")
    return Tree(tuple(tokens), tuple(transitions))


def _plain_tag(tag: str) -> str:
    """Drops function tags and indices: NP-SBJ-1 is NP."""
    return tag if tag.isalpha() or tag.startswith("-") else re.split("[-=]", tag)[0]


def _find_head(phrase: str, tags: list[str]) -> int:
    forwards = range(len(tags))
    order = forwards
    for from_left, ranks in _HEAD_SEARCHES.get(phrase, ()):
        order = forwards if from_left else forwards[::-1]
        for rank in ranks:
            for index in order:
                if tags[index] in rank:
                    return _first_conjunct(index, tags)
    return _first_conjunct(next((i for i in order if tags[i] not in _PUNCTUATION), order[0]), tags)


def _first_conjunct(head: int, tags: list[str]) -> int:
    """Moves the head of "cats and dogs" from "dogs" to "cats"."""
    if head >= 2 and tags[head - 1] in ("CC", "CONJP") and tags[head - 2] not in _PUNCTUATION:
        return head - 2
    return head
