"""A made-up tokenizer of DeBERTa-v3's kind."""

import base64
import json
import string

import numpy as np

SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
WORDS = "▁a ▁A ▁the ▁The ▁It ▁is ▁isn ▁cannot ▁dog ▁cat ▁man ▁run ▁sleep ▁fi ▁caf ing ed aa ). ..."
PIECES = [
    *((piece, -4 - index / 16) for index, piece in enumerate(WORDS.split())),
    *(
        (piece, -7.0)
        for piece in "▁é“”’" + string.ascii_letters + string.digits + string.punctuation
    ),
]
RULES = {"ﬁ": "fi", "Ａ": "A", "e\u0301": "é", "\u200b": " ", "\x01": "", "…": "...", "\t": " "}


def compile_rules(rules):
    """Lays a trie out as a double array, wastefully: each node's children get a block of 256."""
    units, replacements = [0] * 256, b""
    blocks = {}

    def block(prefix, node):
        if prefix not in blocks:
            blocks[prefix] = len(units)
            units[node] |= (node ^ len(units)) << 10
            units.extend([0] * 256)
        return blocks[prefix]

    for source, target in rules.items():
        key, node = source.encode(), 0
        for depth, byte in enumerate(key):
            node = block(key[:depth], node) ^ byte
            units[node] |= byte
        units[node] |= 256
        units[block(key, node)] = 1 << 31 | len(replacements)
        replacements += target.encode() + b"\0"
    return np.array([4 * len(units), *units], "<u4").tobytes() + replacements


def tokenizer_spec():
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    rules = base64.b64encode(compile_rules(RULES)).decode()
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": name, "special": True, **flags}
            for index, name in enumerate(SPECIAL)
        ],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "Strip", "strip_left": True, "strip_right": True},
                {"type": "Precompiled", "precompiled_charsmap": rules},
                {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
            ],
        },
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
        "model": {
            "type": "Unigram",
            "unk_id": 3,
            "vocab": [*((name, 0.0) for name in SPECIAL), *PIECES],
        },
    }


def write_tokenizer(folder):
    """Writes `folder/tokenizer.json`, and returns the number of its pieces."""
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer_spec()))
    return len(SPECIAL) + len(PIECES)
