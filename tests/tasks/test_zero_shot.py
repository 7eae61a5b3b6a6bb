import pytest

from kerasnli.errors import InputError
from tests.tasks.fakes import WordCounter

LABELS = ["tennis", "cooking", "finance"]
TEXTS = ["We played tennis.", "Cooking and finance are alike."]


def test_scores_sum_to_one_and_do_not_depend_on_the_other_texts():
    first, second = WordCounter().classify(TEXTS, LABELS)
    assert first.label == "tennis" and list(first.scores) == LABELS
    assert sum(second.scores.values()) == pytest.approx(1)
    assert WordCounter().classify(TEXTS[1], LABELS) == [second]


def test_with_multi_label_each_label_stands_alone():
    (found,) = WordCounter().classify(TEXTS[1], LABELS, multi_label=True)
    assert [score > 0.5 for score in found.scores.values()] == [False, True, True]
    (alone,) = WordCounter().classify(TEXTS[1], ["finance"], multi_label=True)
    assert alone.scores == {"finance": found.scores["finance"]}


def test_a_label_that_anything_entails_loses_to_one_that_the_text_does():
    (found,) = WordCounter().classify(TEXTS[0], ["it", "tennis"])
    assert found.label == "tennis"


def test_a_label_in_quotes_may_hold_a_comma():
    (found,) = WordCounter().classify(TEXTS[0], '"food, drink",sport')
    assert list(found.scores) == ["food, drink", "sport"]


def test_the_template_is_used_with_its_other_braces():
    run = WordCounter()
    run.classify("A text", ["x", "{y}"], template="{0} is {}!")
    assert {hypothesis for _, hypothesis in run.seen} == {"{0} is x!", "{0} is {y}!"}


def test_all_of_a_long_text_is_read_in_parts():
    run = WordCounter()
    (found,) = run.classify("It was a day. " * 500 + "Then came finance.", LABELS)
    assert found.label == "finance"
    assert max(len(premise.split()) for premise, _ in run.seen) < 200


@pytest.mark.parametrize(
    "options, message",
    [
        ({"template": "It is about."}, "needs {} where the label goes"),
        ({"labels": ["tennis"]}, "two or more labels"),
        ({"labels": ["tennis", " Tennis"]}, 'the label "tennis" is repeated'),
        ({"labels": "a,,b"}, "label 2: the label is empty"),
        ({"texts": {"a": "Tennis."}}, "must be a list, not a dict"),
        ({"texts": ["Fine.", None]}, "text 2: the text is empty"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        WordCounter().classify(**{"texts": TEXTS, "labels": LABELS, **options})


@pytest.mark.parametrize("job", ["check", "classify"])
def test_a_run_without_entailment_is_refused(job):
    with pytest.raises(InputError, match="needs a run with an entailment label"):
        getattr(WordCounter(("pet", "wild")), job)(TEXTS[0], LABELS)
