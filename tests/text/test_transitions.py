import itertools

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.constants import PAD
from kerasnli.errors import InputError
from kerasnli.text.transitions import fixed_shape, from_brackets, to_brackets
from kerasnli.text.trees import format_tree, read_tree


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
def round_trip(parses):
    trees = from_brackets(parses)
    return trees, to_brackets(trees.tokens, trees.transitions)


def check_against_python(parses):
    trees, written = round_trip(tf.constant(parses, tf.string))
    rows = trees.tokens.to_list(), trees.transitions.numpy().tolist(), trees.valid.numpy()
    for parse, tokens, transitions, valid, text in zip(parses, *rows, written.numpy(), strict=True):
        try:
            tree = read_tree(parse)
        except InputError:
            assert (valid, tokens, text) == (False, [], b""), parse
            assert set(transitions) <= {PAD}
        else:
            assert valid, parse
            assert [token.decode() for token in tokens] == list(tree.tokens)
            padding = [PAD] * (len(transitions) - len(tree.transitions))
            assert transitions == [*tree.transitions, *padding]
            assert text.decode() == format_tree(*tree)


parses = st.recursive(
    st.sampled_from(["a", "b", "é", "-LRB-", "2\u00a01/2"]),
    lambda child: st.builds(str.format, st.sampled_from(["( {} {} )", "({}\t{})"]), child, child),
)


@given(st.lists(parses | st.text("() a", max_size=12), max_size=8))
def test_random_trees_among_bad_rows(batch):
    check_against_python(batch)


def test_every_short_string_of_brackets_and_words():
    pieces = (itertools.product("()a", repeat=length) for length in range(9))
    check_against_python([" ".join(each) for each in itertools.chain(*pieces)])


@pytest.mark.parametrize("batch", [[], [""], ["(", ")"], ["(a)", "a"]])
def test_empty_and_tiny_batches(batch):
    check_against_python(batch)


def test_broken_utf8_is_replaced():
    _, written = round_trip([b"( a \xff )"])
    assert written.numpy()[0].decode() == "( a \ufffd )"


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("left", "( ( ( ( a b ) c ) d ) e )"),
        ("right", "( a ( b ( c ( d e ) ) ) )"),
        ("balanced", "( ( ( a b ) c ) ( d e ) )"),
    ],
)
def test_fixed_shapes(shape, expected):
    signature = [tf.TensorSpec([None], tf.int32)]
    shaped = tf.function(lambda lengths: fixed_shape(lengths, shape), input_signature=signature)
    tokens = tf.ragged.constant([["a"], list("abcde"), [], ["a", "b"]])
    transitions = shaped([1, 5, 0, 2])
    assert (transitions.shape, transitions.dtype) == ((4, 9), tf.int32)
    written = [text.decode() for text in to_brackets(tokens, transitions).numpy()]
    assert written == ["a", expected, "", "( a b )"]
    assert shaped([0, 0]).shape == (2, 0)
    assert shaped(tf.zeros([0], tf.int32)).shape == (0, 0)


def test_unknown_shape():
    with pytest.raises(ValueError, match="bushy"):
        fixed_shape(tf.constant([2]), "bushy")
