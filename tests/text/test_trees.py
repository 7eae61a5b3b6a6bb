import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kerasnli.constants import MAX_PARSE_BYTES, MAX_TOKENS, PAD, REDUCE, SHIFT
from kerasnli.errors import InputError
from kerasnli.text.trees import Tree, format_tree, read_penn_tree, read_tree, spans, tidy_tree

words = st.text("abZé,.'-\u00a0\u2028", min_size=1, max_size=4)
nested = st.recursive(words, lambda child: st.tuples(child, child), max_leaves=12)


def bracketed(node, space=" "):
    if isinstance(node, str):
        return node
    return f"({space}{bracketed(node[0], space)} {bracketed(node[1], space)}{space})"


def post_order(node, start=0):
    """Returns the tokens, transitions and spans, by plain recursion."""
    if isinstance(node, str):
        return (node,), (SHIFT,), [(start, start + 1)]
    left = post_order(node[0], start)
    right = post_order(node[1], start + len(left[0]))
    tokens = left[0] + right[0]
    return (
        tokens,
        (*left[1], *right[1], REDUCE),
        [*left[2], *right[2], (start, start + len(tokens))],
    )


@given(nested, st.sampled_from([" ", "", " \n\t"]))
def test_binary_trees_agree_with_a_recursive_reference(node, space):
    tokens, transitions, nodes = post_order(node)
    assert read_tree(bracketed(node, space)) == Tree(tokens, transitions)
    assert spans(transitions) == nodes
    assert format_tree(tokens, transitions) == tidy_tree(bracketed(node, space)) == bracketed(node)


@given(nested, st.sampled_from(["NP", "VP", "S", "UNHEARD"]))
def test_a_penn_tree_that_is_binary_keeps_its_shape(node, tag):
    def penn(node):
        return f"(NN {node})" if isinstance(node, str) else f"({tag} {' '.join(map(penn, node))})"

    assert read_penn_tree(f"(ROOT {penn(node)})") == read_tree(bracketed(node))


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["(", ")", "(NP", "(CC and)", "(NN x)", "(-NONE-", "y"])))
def test_any_brackets_give_a_valid_tree_or_a_message(pieces):
    for read in (read_tree, read_penn_tree):
        try:
            tree = read(" ".join(pieces))
        except InputError as error:
            assert str(error).startswith("the tree")
        else:
            assert len(spans(tree.transitions)) == 2 * len(tree.tokens) - 1


@pytest.mark.parametrize("text", ["Hello", "( Hello )", "(Hello)"])
def test_one_word(text):
    assert read_tree(text) == Tree(("Hello",), (SHIFT,))
    assert tidy_tree(text) == "Hello"


@pytest.mark.parametrize(
    ("penn", "binary"),
    [
        ("(NP (DT a) (JJ shy) (NN elk))", "( a ( shy elk ) )"),
        ("(VP (VBZ is) (RB not) (VP (VBG rowing)))", "( ( is not ) rowing )"),
        ("(ROOT (S (NP (NNS elks)) (VP (VBP row)) (. .)))", "( elks ( row . ) )"),
        ("(NP (NNS elks) (CC and) (NNS owls))", "( ( elks and ) owls )"),
        ("(NP (NNS elks) (, ,) (CC and) (NNS owls))", "( elks ( , ( and owls ) ) )"),
        ("( (S-TPC (NP-SBJ (-NONE- *)) (VP-1 (VB row)) (RB now) (. !)) )", "( ( row now ) ! )"),
        ("(ROOT (NP (NN NN)))", "NN"),
    ],
)
def test_penn_trees_are_binarised_around_the_head(penn, binary):
    assert format_tree(*read_penn_tree(penn)) == binary


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_tree, " ", "no words"),
        (read_tree, "( a b c )", "3 parts"),
        (read_tree, "( ( a ) b )", "1 part"),
        (read_tree, "( ( a b ) c", "nothing closes"),
        (read_tree, "( a b ) )", "closes nothing"),
        (read_tree, "( a b ) c", "no bracket around"),
        (read_tree, "(" * (MAX_PARSE_BYTES + 1), "limit"),
        (read_penn_tree, "(NP (DT) (NN elk))", "no word"),
        (read_penn_tree, "(NP a elk)", "no tag"),
        (read_penn_tree, "(NP (NN elk)", "nothing closes"),
    ],
    ids=range(10),
)
def test_a_malformed_tree_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_depth_needs_no_recursion_and_length_is_limited():
    def chain(length):
        return "( a " * (length - 1) + "a" + " )" * (length - 1)

    assert format_tree(*read_tree(chain(MAX_TOKENS))) == chain(MAX_TOKENS)
    assert read_penn_tree("(S " * 5000 + "a" + ")" * 5000).tokens == ("a",)
    with pytest.raises(InputError, match=f"limit is {MAX_TOKENS}"):
        read_tree(chain(MAX_TOKENS + 1))


@pytest.mark.parametrize(
    "transitions", [[], [SHIFT, REDUCE], [SHIFT, SHIFT], [SHIFT, PAD], [SHIFT]]
)
def test_transitions_must_build_one_tree_over_the_tokens(transitions):
    with pytest.raises(InputError, match="transition"):
        format_tree(["a", "b"], transitions)


def test_brackets_in_tokens_are_escaped():
    assert format_tree(["(", ":)"], [SHIFT, SHIFT, REDUCE]) == "( -LRB- :-RRB- )"


def test_penn_parses_binarise_to_snlis_own_trees(real_data):
    with gzip.open(real_data / "snli/test.jsonl.gz") as lines:
        trees = {
            row[f"sentence{n}_parse"]: row[f"sentence{n}_binary_parse"]
            for row in map(json.loads, lines)
            for n in (1, 2)
        }
    same = sum(format_tree(*read_penn_tree(penn)) == binary for penn, binary in trees.items())
    assert same == len(trees) > 13_000
