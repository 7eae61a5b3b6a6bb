"""The model that ships in the package."""

import json
from pathlib import Path

import pytest

import kerasnli
from kerasnli.cli import main
from kerasnli.storage import manifest


def test_it_answers_from_the_command_line(capsys):
    assert (
        main(
            [
                "predict",
                "A dog runs on the beach.",
                "An animal is outside.",
                "--json",
                "--run",
                "shipped",
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["label"] == "entailment"


def test_it_is_within_25_mb():
    files = [path for path in manifest.SHIPPED_RUN.rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) <= 25_000_000


@pytest.mark.parametrize(
    ("name", "path"),
    [
        pytest.param("SNLI dev", "snli/dev.jsonl.gz", marks=pytest.mark.slow),
        ("MultiNLI matched dev", "multinli/dev_matched.jsonl.gz"),
    ],
)
def test_it_is_as_accurate_as_its_card_says(real_data, name, path):
    card = (Path(__file__).parents[2] / "docs/model-card.md").read_text(encoding="utf-8")
    (row,) = (line for line in card.splitlines() if line.startswith(f"| {name} |"))
    pairs = kerasnli.read_pairs(real_data / path).pairs
    found = kerasnli.load("shipped").predict(
        [p.premise for p in pairs], [p.hypothesis for p in pairs]
    )
    right = [a.label == kerasnli.LABELS[p.label] for a, p in zip(found, pairs, strict=True)]
    assert 100 * sum(right) / len(right) == pytest.approx(float(row.split("|")[-2]), abs=0.2)


def test_it_knows_which_count_is_the_larger():
    cases = [(count, bound) for count in (4, 9, 17) for bound in (2, 6, 13, 25)]
    found = kerasnli.load("shipped").predict(
        [f"The farmer sold {count} goats." for count, _ in cases],
        [f"The farmer sold more than {bound} goats." for _, bound in cases],
    )
    assert [a.label == "entailment" for a in found] == [count > bound for count, bound in cases]


def test_its_config_needs_no_other_run():
    config = manifest.Manifest.read(manifest.SHIPPED_RUN).config
    assert kerasnli.make_config(**config.to_dict()) == config
