"""SentencePiece's normaliser in stock TensorFlow ops.

A checkpoint carries its own rules, which are close to Unicode's NFKC: "ﬁ" becomes "fi", and "Ａ"
becomes "A". They come compiled, as a trie over bytes in the double-array layout of darts-clone.
"""

import numpy as np
import tensorflow as tf

_LEAF = 1 << 31  # Marks a unit that holds a value. No byte leads to one.


class CharacterMap:
    """Replaces the longest run of characters that has a rule, at each place in a text.

    Args:
        compiled: The trie's size in bytes, the trie, and the replacements, each ended by a zero.

    Raises:
        ValueError: `compiled` is cut short.
    """

    def __init__(self, compiled: bytes) -> None:
        size = int.from_bytes(compiled[:4], "little")
        units = np.frombuffer(compiled, "<u4", size // 4, offset=4).astype(np.int64)
        replacements = compiled[4 + size :].split(b"\0")
        starts = np.cumsum([0, *(len(text) + 1 for text in replacements)])
        # For each node: the byte that leads to it, where its children are, and its rule or -1.
        children = np.arange(len(units)) ^ ((units >> 10) << ((units & 512) >> 6))
        children = np.where(children < len(units), children, 0)
        rules = np.searchsorted(starts, units[children] & ~_LEAF)
        self._labels = np.where(units & _LEAF, -1, units & 255).astype(np.int32)
        self._children = children.astype(np.int32)
        self._rules = np.where(units & 256, rules, -1).astype(np.int32)
        self._replacements = np.array(replacements, object)

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        """Maps valid UTF-8, string [batch], to its normal form. Printable ASCII stays as it is."""
        at = tf.where(~tf.strings.regex_full_match(texts, "[ -~]*"))
        # No rule holds a zero byte, so one after each text keeps a match from running on.
        raw = tf.strings.bytes_split(tf.gather_nd(texts, at) + "\0")
        codes = tf.cast(tf.io.decode_raw(tf.strings.reduce_join(raw.values), tf.uint8), tf.int32)
        rules, lengths = self._longest_matches(codes)

        index = tf.range(tf.size(codes))
        inside = tf.ragged.range(index + 1, index + tf.maximum(lengths, 1)).values
        covered = tf.math.unsorted_segment_sum(tf.ones_like(inside), inside, tf.size(codes)) > 0
        replaced = tf.gather(tf.constant(self._replacements), tf.maximum(rules, 0))
        parts = tf.where(covered, "", tf.where(rules >= 0, replaced, raw.values))
        joined = tf.strings.reduce_join(raw.with_values(parts)[:, :-1], axis=1)
        return tf.tensor_scatter_nd_update(texts, at, joined)

    def _longest_matches(self, codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Walks the trie from every byte at once. Returns each one's rule or -1, and its length."""
        labels, children, rules = map(tf.constant, (self._labels, self._children, self._rules))

        def step(
            depth: tf.Tensor,
            starts: tf.Tensor,
            nodes: tf.Tensor,
            found: tf.Tensor,
            lengths: tf.Tensor,
        ) -> tuple[tf.Tensor, ...]:
            code = tf.gather(codes, starts + depth)
            nodes = tf.bitwise.bitwise_xor(tf.gather(children, nodes), code)
            alive = tf.where((tf.gather(labels, nodes) == code) & (code > 0))[:, 0]
            starts, nodes = tf.gather(starts, alive), tf.gather(nodes, alive)
            rule = tf.gather(rules, nodes)
            ended = tf.where(rule >= 0)[:, 0]
            at = tf.gather(starts, ended)[:, None]
            found = tf.tensor_scatter_nd_update(found, at, tf.gather(rule, ended))
            lengths = tf.tensor_scatter_nd_update(lengths, at, tf.fill(tf.shape(ended), depth + 1))
            return depth + 1, starts, nodes, found, lengths

        zeros = tf.zeros_like(codes)
        *_, found, lengths = tf.while_loop(
            lambda depth, starts, *_: tf.size(starts) > 0,
            step,
            (0, tf.range(tf.size(codes)), zeros, zeros - 1, zeros),
            shape_invariants=(tf.TensorShape([]), *[tf.TensorShape([None])] * 4),
        )
        return found, lengths
