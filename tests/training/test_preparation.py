import numpy as np
import pandas as pd
import pytest

import kerasnli
from kerasnli.errors import InputError
from tests import support

ROWS = [
    (f"Premise {n // 4}" + "." * (n % 2), f"word{n}", kerasnli.LABELS[n % 3]) for n in range(200)
]
NAMES = ["premise", "hypothesis", "label"]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
CONFIG = support.tiny_config("bow")


@pytest.mark.parametrize(
    "train",
    [FRAME, [list(row) for row in ROWS], FRAME.to_dict("records"), [FRAME[:50], ROWS[50:]]],
    ids=["DataFrame", "lists", "dicts", "two sources"],
)
def test_pairs_in_memory_are_prepared_alike(train):
    expected = kerasnli.prepare(CONFIG, ROWS, ROWS[:9]).fingerprints()
    assert kerasnli.prepare(CONFIG, train, FRAME[:9]).fingerprints() == expected


def test_without_dev_a_seeded_tenth_is_held_out_by_premise():
    def premises(seed):
        data = kerasnli.prepare(CONFIG.replace(seed=seed), ROWS)
        assert (len(data.train), len(data.dev)) == (180, 20)
        return [
            {p.premise.rstrip(".") for p in s.corpus.pairs.pairs} for s in (data.train, data.dev)
        ]

    train, dev = premises(0)
    assert not train & dev and premises(0)[1] == dev != premises(1)[1]
    with pytest.raises(InputError, match="too few pairs or premises.*--dev"):
        kerasnli.prepare(CONFIG, ROWS[:4])


def test_a_fault_in_one_of_several_files_names_that_file(tmp_path):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    FRAME.to_csv(files[0], index=False)
    files[1].write_text("premise,hypothesis,label\na,b,neutral\na," + "b " * 600 + ",neutral\n")
    with pytest.raises(InputError, match="b.csv, line 3: the hypothesis has 600 tokens"):
        kerasnli.prepare(CONFIG.replace(train=files, dev=files[0]))


def test_data_prepared_for_a_model_without_trees_gets_trees_for_one_with(tmp_path):
    data = kerasnli.prepare(CONFIG, *support.corpus())
    config = support.tiny_config("tree", max_steps=1)
    own = kerasnli.prepare(config, *support.corpus())
    assert data.fingerprints() != own.fingerprints() == data.suited_to(config).fingerprints()
    assert own.suited_to(CONFIG) is own
    kerasnli.train(config, tmp_path / "trained", data)
    assert kerasnli.load(tmp_path / "trained").preprocessor.trees.parser is not None

    kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor).save(
        tmp_path / "fit"
    )
    assert kerasnli.load(tmp_path / "fit").config.trees == "right"


@pytest.mark.parametrize("count, batch_size", [(1, 128), (1, 256), (30, 128), (70, 64)])
def test_long_pairs_go_in_batches_of_bounded_cost(count, batch_size):
    long = [(f"{n} " + "a " * 499, f"long{n}", "neutral") for n in range(count)]
    pairs = kerasnli.prepare(CONFIG.replace(rare_words=True), ROWS + long, ROWS).train
    batches = [inputs for inputs, _ in pairs.shuffled(batch_size)]
    assert len(batches) == pairs.steps_per_epoch(batch_size)
    seen = np.concatenate([batch["hypothesis_ids"][:, 0] for batch in batches])
    assert len(set(seen)) == len(seen) == 200 + count
    for rows, tokens in (batch["premise_ids"].shape for batch in batches):
        assert rows > 1 and (rows - 1) * tokens**2 <= max(batch_size, 128) * 128**2
