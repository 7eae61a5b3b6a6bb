import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.errors import InputError
from kerasnli.readers.task_inputs import MAX_CHARACTERS
from kerasnli.tasks.evidence import BUDGET, Index
from kerasnli.tasks.passages import by_words, split_sentences
from tests.tasks.fakes import WordCounter

PASSAGE = (
    "Minutes\r\n\r\n  The council gathered on Tuesday. Dr. Lee, the treasurer, spoke. "
    "She resigned 🙂.\n\nThe library stays open\n\nParking costs $2.50 an hour"
)
PROSE = (
    "The inspectors found no evidence that Norvale - a well-known firm - dumped waste in area 12. "
    "Nobody in the sales dept. received a bonus. It was a long-awaited report (see p. 4)."
)


def sentences(passage, most=100):
    return split_sentences(passage, WordCounter().sizes, most)


def test_sentences_end_at_stops_and_blank_lines():
    assert [PASSAGE[found.start : found.end] for found in sentences(PASSAGE)] == [
        "Minutes",
        "The council gathered on Tuesday.",
        "Dr. Lee, the treasurer, spoke.",
        "She resigned 🙂.",
        "The library stays open",
        "Parking costs $2.50 an hour",
    ]
    assert sentences(PROSE)[1].text == "Nobody in the sales dept. received a bonus."


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n    "])
@pytest.mark.parametrize("most", [12, 100])
def test_the_model_reads_the_same_at_any_width(ending, most):
    expected = [found.text for found in sentences(PROSE, most)]
    for width in range(12, 100):
        wrapped = ending.join(textwrap.wrap(PROSE, width, break_long_words=False))
        assert [found.text for found in sentences(wrapped, most)] == expected


@given(st.lists(st.sampled_from([*"aB.?\n\r \t“é-1\u00ad🙂", "Word ", "x" * 300])).map("".join))
def test_no_letter_is_lost_and_no_part_is_too_long(passage):
    found = sentences(passage, 20)
    parts = [passage[start:end] for start, end, *_ in found]
    assert [c for c in "".join(parts) if c.isalnum()] == [c for c in passage if c.isalnum()]
    assert all(part == part.strip() for part in parts) and all(s.size <= 20 for s in found)


def test_evidence_says_which_passage_it_is_from():
    passages = ["Bananas are yellow.", PASSAGE, "Parking is scarce."]
    verdicts = WordCounter().check(passages, ["The council gathered.", "Bananas are yellow."])
    assert [verdict.evidence.passage for verdict in verdicts] == [1, 0]
    for found in (verdict.evidence for verdict in verdicts):
        assert passages[found.passage][found.start : found.end] == found.text


def test_a_premise_leaves_room_for_its_claim():
    run = WordCounter()
    run.room = 60
    run.check("word " * 500, "word " * 40)
    assert max(run.sizes([f"{premise} {claim}" for premise, claim in run.seen])) <= 60
    with pytest.raises(InputError, match="leaves the model no room"):
        run.classify("word", ["word " * 50, "other"])


def test_an_answer_is_as_good_as_its_worst_sentence():
    answer = "In summary:\n\nThe council gathered [2]. The treasurer of Atlantis spoke. Why?"
    (verdict,) = WordCounter().check(PASSAGE, answer)
    labels = ["skipped", "entailment", "contradiction", "skipped"]
    assert [sentence.label for sentence in verdict.sentences] == labels
    worst = verdict.sentences[2]
    assert (verdict.label, verdict.support) == ("contradiction", 0.5)
    assert (verdict.probabilities, verdict.evidence) == (worst.probabilities, worst.evidence[0])
    assert [phrase.text for phrase in worst.unsupported] == ["Atlantis"]


def test_an_answer_that_states_nothing_is_not_confirmed():
    (verdict,) = WordCounter().check(PASSAGE, "I don't know.")
    assert (verdict.label, verdict.support, verdict.sentences[0].label) == ("neutral", 0, "skipped")


def test_a_pronoun_is_read_with_the_sentence_before():
    run = WordCounter()
    run.check(PASSAGE, "The treasurer spoke. She resigned.")
    assert "The treasurer spoke. She resigned." in {claim for _, claim in run.seen}


def test_evidence_is_gathered_from_several_passages():
    passages = ["Bananas ripen. One. Two. Three.", "Four. Five. Six. Cherries too."]
    (verdict,) = WordCounter().check(passages, "Bananas and cherries ripen.")
    found = [(place.passage, place.text) for place in verdict.sentences[0].evidence]
    assert (verdict.label, found) == ("entailment", [(0, "Bananas ripen."), (1, "Cherries too.")])


@pytest.mark.parametrize(
    "claim, label, evidence",
    [
        ("The council gathered.", "entailment", "The council gathered on Tuesday."),
        (
            "The treasurer resigned.",
            "entailment",
            "Dr. Lee, the treasurer, spoke. She resigned 🙂.",
        ),
        ("The library is closed.", "contradiction", "The library stays open"),
    ],
)
def test_the_evidence_is_the_place_as_written(claim, label, evidence):
    (verdict,) = WordCounter().check(PASSAGE, claim)
    assert (verdict.claim, verdict.label, verdict.evidence.text) == (claim, label, evidence)
    assert PASSAGE[verdict.evidence.start : verdict.evidence.end] == evidence


def test_a_contradiction_needs_no_shared_word():
    assert WordCounter().check("The shop is closed.", "It is trading.")[0].label == "contradiction"


def test_a_model_that_reads_documents_gets_one_premise_with_each_heading_once():
    run = WordCounter(model="checker")
    others = " ".join(f"Shelf number{n} holds nothing." for n in range(200))
    passage = f"# The mill\n\n{others} Millers arrived. Wheels turned. Barley ripened. {others}"
    (verdict,) = run.check(passage, "Wheels turned quickly.")
    ((premise, _),) = run.seen
    assert "Millers arrived. Wheels turned. Barley ripened." in premise
    assert premise.count("The mill") == 1 and run.sizes([premise])[0] <= BUDGET
    assert [place.text for place in verdict.sentences[0].evidence] == ["Wheels turned."]


def test_words_are_measured_once_and_as_in_their_text():
    asked = []

    def sizes(texts):
        asked.extend(texts)
        return WordCounter().sizes(texts)

    texts, measure = ["An extraordinary day, an (odd) day,", "", "odd day,"], by_words(sizes)
    assert [measure([text])[0] for text in texts] == WordCounter().sizes(texts).tolist()
    assert len(asked) == len(set(asked))


def test_a_two_way_run_keeps_its_labels():
    verdicts = WordCounter(("entailment", "not_entailment")).check(PASSAGE, ["Parking", "Bananas"])
    assert [verdict.label for verdict in verdicts] == ["entailment", "not_entailment"]


def test_a_long_passage_costs_no_more_pairs():
    run, passage = WordCounter(), " ".join(f"Ship number{n} sailed away." for n in range(2500))
    verdicts = run.check(passage, [f"Ship number{n} sailed." for n in range(0, 2000, 100)])
    assert verdicts[7].evidence.text == "Ship number700 sailed away."
    assert len(run.seen) <= 20 * 2


@pytest.mark.parametrize(
    "passage, claims, message",
    [
        (" \n", ["A claim."], "the passage is empty"),
        ("---", ["A claim."], "the passage has no words"),
        ("a" * (MAX_CHARACTERS + 1), ["A claim."], "limit of 500,000 characters"),
        ([PASSAGE, ""], ["A claim."], "passage 2: the passage is empty"),
        ({"a": PASSAGE}, ["A claim."], "must be a list, not a dict"),
        (PASSAGE, ["A claim.", ""], "claim 2: the claim is empty"),
        (PASSAGE, ["word " * 4001], "limit of 20,000 characters"),
        (["a"] * 1001, ["A claim."], "the limit is 1,000"),
    ],
    ids=range(8),
)
def test_bad_input_is_refused_before_any_scoring(passage, claims, message):
    run = WordCounter()
    with pytest.raises(InputError, match=message):
        run.check(passage, claims)
    assert not run.seen


def test_evidence_has_the_sentence_that_goes_on_where_the_claim_is_in_other_words():
    bridge = "The bridge opened in 1932. It carries bicycles."
    index = Index([f"{bridge} Tolls ended later."], WordCounter().sizes, 100)
    for claim, shown in (("Cyclists use the bridge.", bridge), ("The bridge opened.", bridge[:26])):
        assert index.candidates(claim, wide=True)[0].places == [(0, 0, len(shown))]


@pytest.mark.parametrize("written, claimed", [("1,250,000", "1250000"), ("1250000", "1,250,000")])
def test_a_number_is_found_and_read_whatever_its_separators(written, claimed):
    model, others = WordCounter(), "Some hold 1,250 or 250,000. " * 40
    passage = f"{others}One has {written}, not 1,250,000,000 or 0.1250000."
    (verdict,) = model.check(passage, f"Maybe {claimed}.")
    assert verdict.evidence.text == passage.removeprefix(others)
    assert model.seen[0][0] == f"One has {claimed}, not 1,250,000,000 or 0.1250000."


def test_separators_do_not_make_a_premise_too_large():
    sizes, passage = WordCounter().sizes, "Add" + " 1200" * 16 + "."
    (found,) = Index([passage], sizes, 20).candidates("Add 1,200.", wide=True)
    assert sizes([found.text])[0] <= 20


@pytest.mark.parametrize(
    "spellings",
    [("WiFi", "Wi-Fi"), ("take out", "takeout"), ("e-mails", "email"), ("64GB", "64 GB")],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_compound_is_the_same_as_one_word_or_two(spellings, step):
    written, claimed = spellings[::step]
    index = Index(["It has a garden.", f"Guests get {written}."], WordCounter().sizes, 100)
    assert index.candidates(f"It has {claimed}.", wide=True)[0].places[0].passage == 1
    (verdict,) = WordCounter().check(f"Guests get {written}.", f"Penguins get {claimed}.")
    assert [phrase.text for phrase in verdict.sentences[0].unsupported] == ["Penguins"]


def test_the_parts_of_a_number_are_not_a_compound():
    index = Index(["Some weigh 2.5 at birth.", "It has a garden."], WordCounter().sizes, 100)
    assert index.candidates("It has 25.", wide=True)[0].places == [(1, 0, 16)]
