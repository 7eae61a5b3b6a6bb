"""A Penn Treebank-style tokenizer in TensorFlow string ops.

It follows the conventions of the Stanford tokenizer, whose tokens are the leaves of SNLI's parses.
Patterns are in RE2's syntax, which has no lookaround.
"""

from collections.abc import Iterable

import tensorflow as tf

from kerasnli.constants import BRACKETS
from kerasnli.text.accents import compose

# Invisible characters go before accents are composed, since they may stand between the parts.
_CLEAN = (
    (r"[\p{Cc}\p{Z}\x{200b}\x{fffd}]+", " "),
    (r"[\p{Cf}\x{fe00}-\x{fe0f}]+", ""),
)

_CLITIC = (r"(?i)(n't|'(?:s|m|d|re|ve|ll))($|[^\pL\pN])", r" \1 \2")
_PREPARE = (
    ("[\u2018\u2019\u201a\u201b\u2039\u203a\u02bc]", "'"),
    ("[\u201c-\u201f\u00ab\u00bb]|&quot;", '"'),
    ("[\u2010\u2011]", "-"),
    ("[\u2012-\u2015]", " -- "),
    ("\u2026", "..."),
    ("&amp;", "&"),
    _CLITIC,
    _CLITIC,  # Again, for the second in "shouldn't've".
    (r"(?i)\b(?:(can)(not)|(gon|wan)(na)|(got)(ta)|(lem|gim)(me))\b", r"\1\3\5\7 \2\4\6\8"),
)

_ALPHANUMERIC = r"[\pL\pM\pN]"
# Abbreviations that keep their period. Those that are also words do so only with a capital.
_ABBREVIATION = (
    "(?i:mrs?|ms|drs?|profs?|sen|gov|lt|maj|sgt|cpl|pvt|capt|col|gen|adm|rev|hon|pres|messrs|jr|sr"
    "|bros|ph\\.d|esq|st|ste|ave|blvd|rd|mt|ft|bldg|dept|univ|assn|inc|co|corp|ltd|plc|etc|vs|cf"
    "|jan|feb|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|thurs?|fri|calif|fla|conn|mich|[a-z])"
    "|Mar|Wed|Rep|Miss|Mass|Ill|Pa|Va|Ga|Tex|Wash"
)
# At each place in the text, the first pattern that matches gives the token.
_TOKENS = (
    r"-[LR][RSC]B-",
    r"""https?://[^ "'<>()\[\]{}]*[^ "'<>()\[\]{}.,;:!?]""",
    r"\w[\w.+-]*@\w[\w-]*(?:\.[\w-]+)+",  # An email address.
    r"(?i:n't|'(?:s|m|d|re|ve|ll|n|em|till?|cause|[2-9]0s))(?: |$)",
    r"(?i:'n'|'(?:em|till?|cause|[2-9]0s)\b)",
    r"[A-Za-z](?:\.[A-Za-z])+\.(?:-[A-Za-z0-9]+)+",  # U.S.-made
    r"[A-Z]+(?:[&+][A-Z]+)+\b",  # AT&T
    r"[A-Za-z]+[aeiouyAEIOUY]'[aeiouA-Z][A-Za-z]*",  # ma'am
    r"\d*(?:[.:,]\d+)+(?:-[A-Za-z0-9]+)*",  # 1,000.5 and 2.5-inch
    r"[A-Za-z](?:\.[A-Za-z])+(?:\.|\b)",  # U.S.A.
    r"[A-Za-z][A-Za-z0-9]*(?:[.!?][A-Za-z][A-Za-z0-9]*)+\b",  # example.com
    rf"(?:{_ABBREVIATION})\.\B",
    rf"(?:[A-HJ-XZdlno]'[A-Za-z])?{_ALPHANUMERIC}+(?:[-_/](?:[DLOdlo]')?{_ALPHANUMERIC}+)*",
    r"[#@][A-Za-z]\w*",
    r"\.{3,}|[?!]+|-+|\*+|_+|``|''",
    r"[^ ][\pM\x{1f3fb}-\x{1f3ff}]*",  # Any other character, with its marks or skin tone.
)

# A tab now ends each token, so a tab with no space after it is between two that touched.
_FINISH = (
    (r'"\t([\pL\pN$])', r"`` \1"),
    ('"', "''"),
    (r"(^|\s)'\t(\pL)", r"\1` \2"),
    (r"([A-Za-z])\t\.\t([,;:])", r"\1. \2"),
    (r"\.{4,}", "..."),
    *((f"\\{bracket}", name) for bracket, name in BRACKETS.items()),
)


def tokenize(text: tf.Tensor) -> tf.RaggedTensor:
    """Splits sentences into tokens as SNLI's parses have them, keeping their case.

    Any bytes are accepted. Control characters and broken UTF-8 count as spaces, and accents come
    out composed. No token holds white space or a round bracket.

    Args:
        text: string [batch].

    Returns:
        string [batch, (tokens)].

    Example:
        `The "dog" isn't (here).` gives ``` The `` dog '' is n't -LRB- here -RRB- . ```
    """
    text = tf.convert_to_tensor(text, tf.string)
    text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="replace")
    text = rewrite(compose(rewrite(text, _CLEAN)), _PREPARE)
    text = tf.strings.regex_replace(text, "|".join(_TOKENS), "\\0\t")
    return tf.strings.split(rewrite(text, _FINISH))


def fold(tokens: tf.Tensor | tf.RaggedTensor) -> tf.Tensor | tf.RaggedTensor:
    """Returns the vocabulary key of each token: lower case, with composed accents."""
    if isinstance(tokens, tf.RaggedTensor):
        return tokens.with_flat_values(fold(tokens.flat_values))
    tokens = tf.convert_to_tensor(tokens, tf.string)
    # ASCII first: the Unicode rules follow the locale, and a Turkish one has no "i" for "I".
    lower = tf.strings.lower(tf.strings.lower(tf.reshape(tokens, [-1])), encoding="utf-8")
    return tf.ensure_shape(tf.reshape(compose(lower), tf.shape(tokens)), tokens.shape)


def rewrite(text: tf.Tensor, rules: Iterable[tuple[str, str]]) -> tf.Tensor:
    """Applies each (pattern, replacement) in turn."""
    for pattern, replacement in rules:
        text = tf.strings.regex_replace(text, pattern, replacement)
    return text
