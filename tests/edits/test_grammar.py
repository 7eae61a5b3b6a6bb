"""The parts of the edits that need no dictionary."""

from dataclasses import replace

import pytest

from kerasnli.errors import InputError
from pipelines.edits import EditedPair, WordNet, label_with
from pipelines.edits.clauses import PAST, PRESENT, Clause, Phrase, Tense, join, verb_group
from pipelines.edits.english import BE, Verb
from pipelines.edits.material import shortened
from pipelines.edits.scenes import NOT_ENTAILED, OPEN, Scene
from pipelines.edits.wordnet import BROADER, NOUN, PARTS

SEE = Verb("see", "sees", "saw", "seen", "seeing")
OTTER = Phrase("a", ("old",), "otter", acts=True)
CRABS = Phrase("the", (), "crabs", "on the rock", plural=True, acts=True)
SEEING = Clause(OTTER, SEE, PAST, object=CRABS, setting="at dawn")


@pytest.mark.parametrize(
    "verb, tense, plural, negated, passive, expected",
    [
        (SEE, PRESENT, False, False, False, "sees"),
        (SEE, PAST, True, True, False, "did not see"),
        (SEE, Tense(perfect=True), True, True, True, "have not been seen"),
        (SEE, Tense(past=True, progressive=True), True, False, True, "were being seen"),
        (SEE, Tense(modal="may"), False, True, False, "may not see"),
        (BE, PRESENT, True, True, False, "are not"),
    ],
)
def test_auxiliaries(verb, tense, plural, negated, passive, expected):
    assert verb_group(verb, tense, plural, negated, passive) == expected


def test_a_changed_clause_agrees_with_its_new_subject():
    assert SEEING.passive() == "the crabs on the rock were seen by an old otter at dawn"
    swapped = replace(SEEING, tense=PRESENT, setting="").swapped()
    assert str(swapped) == "the crabs on the rock see an old otter"
    assert join("it", "is", "n't", "$", 5, ",", "", None, "Al", "'s") == "it isn't $5, Al's"


def test_only_a_positive_clause_about_an_event_loses_modifiers():
    assert set(map(str, shortened(SEEING))) == {
        "an old otter saw the crabs on the rock",
        "an otter saw the crabs on the rock at dawn",
        "an old otter saw the crabs at dawn",
    }
    assert not shortened(SEEING.opposite())
    assert not shortened(replace(SEEING, tense=PRESENT, setting=""))  # It is about old otters.


def test_a_mix_up_is_never_something_that_the_premise_states():
    gull = Phrase("the", (), "gull", acts=True)
    stated = [SEEING, SEEING.swapped(), replace(SEEING, subject=gull)]
    roles = {(c.subject.noun, c.object.noun) for c in Scene("", stated).mix_ups()}
    assert roles == {("otter", "gull"), ("gull", "otter"), ("crabs", "gull")}


def test_a_model_chooses_only_among_the_labels_that_the_rule_allows():
    sure = EditedPair("a", "b", "neutral", "copies", ("neutral",))
    pairs = [sure, *(replace(sure, label=None, allowed=a) for a in (NOT_ENTAILED, OPEN))]
    answer = {"entailment": 0.7, "neutral": 0.1, "contradiction": 0.2}
    labelled = label_with(lambda premises, _: [answer] * len(premises), pairs)
    assert [(pair.label, pair.labelled_by) for pair in labelled] == [
        ("neutral", "rule"),
        ("contradiction", "model"),
        ("entailment", "model"),
    ]


def test_wordnets_files_are_read(tmp_path):
    with pytest.raises(InputError, match="Install Debian's wordnet-base"):
        WordNet(tmp_path)
    files = {f"{kind}.{part}": "" for kind in ("index", "data") for part in PARTS}
    files["index.noun"] = "  1 The licence\nzorp n 1 1 @ 1 1 00000002\n"
    files["data.noun"] = (
        "00000001 05 n 01 beast 0 000 | any\n"
        "00000002 05 n 02 zorp 0 zorpy(a) 0 001 @i 00000001 n 0000 | a made-up one\n"
    )
    files["cntlist.rev"] = "zorp%1:05:00:: 1 7\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    wordnet = WordNet(tmp_path)
    (sense,) = wordnet.senses("zorp", NOUN)
    assert (sense.words, sense.topic, wordnet.uses("zorp", NOUN)) == (("zorp", "zorpy"), 5, 7)
    assert [parent.words for parent in wordnet.linked(sense, BROADER)] == [("beast",)]
