"""The options that name labels and columns."""

import json
import tomllib

import numpy as np
import pytest

from kerasnli import LABELS, InputError, ReadOptions, RunConfig, make_config


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("labels", "#,<,>,=,^,|,v", tuple("#<>=^|v")),
        ("labels", 'No, "yes, really"', ("No", "yes, really")),
        ("labels", np.arange(2), ("0", "1")),
        ("labels", LABELS, None),
        ("label_map", "1=entailment, -1=-", {"1": "entailment", "-1": "-"}),
        ("label_map", "NOT ENOUGH INFO=n,==e,v==", {"NOT ENOUGH INFO": "n", "=": "e", "v": "="}),
        ("label_map", {1: "a=b", False: 0}, {"1": "a=b", "False": "0"}),
        ("columns", "label,,premise,hypothesis", ("label", "", "premise", "hypothesis")),
    ],
)
def test_an_option_is_parsed_and_stored_whole(name, given, expected):
    config = make_config("bow", **{name: given})
    assert getattr(config.reading, name) == expected
    assert json.loads(json.dumps(config.to_dict())) == config.to_dict()
    stored = RunConfig.from_stored(json.loads(json.dumps({"config": config.to_stored()})))
    assert {stored, make_config(**tomllib.loads(config.to_toml()))} == {config}


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("labels", "yes", "2 to 100"),
        ("labels", range(101), "It names 101"),
        ("labels", "a,b,", "name 3 is blank"),
        ("labels", "yes,no,Yes", '"Yes" twice'),
        ("labels", "1,1.0", "twice"),
        ("labels", "a,\x1b[31m", r"\\x1b"),
        ("labels", 3, "must be a list"),
        ("label_map", "a=b,c", "FROM=TO"),
        ("label_map", "a=b,A=c", "twice"),
        ("columns", "premise", "each column"),
    ],
)
def test_a_wrong_option_names_its_flag_and_the_cause(name, given, cause):
    with pytest.raises(InputError, match=f"--{name.replace('_', '-')}.*{cause}"):
        ReadOptions(**{name: given})
