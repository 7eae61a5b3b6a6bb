import json
from pathlib import Path

import numpy as np
import pytest

import kerasnli
from kerasnli.errors import InputError
from kerasnli.training.devices import choose_strategy
from tests import support


def test_two_devices_train_as_one_does(tmp_path):
    files = support.write_corpus(tmp_path)
    config = support.tiny_config(
        "tree-att", **files, trees="balanced", embedding_dropout=0, mlp_dropout=0, l2=1e-3
    )
    settings = support.flags(**files, **support.TINY, model="lstm", epochs=2, out=tmp_path / "run")
    command = ["train", *settings, "--devices", "all", "--checkpoint-minutes", "0"]
    request = {"config": config.to_dict(), "command": command}
    answer = support.run_script(Path(__file__).with_name("two_devices.py"), request)

    assert np.abs(np.subtract(answer["one"], answer["start"])).max() > 1e-2
    np.testing.assert_allclose(answer["two"], answer["one"], atol=1e-5)  # With clipped gradients.
    assert answer["two loss"] == pytest.approx(answer["one loss"], rel=1e-4)
    assert answer["masks"][0] != answer["masks"][1] and set(answer["masks"][1]) == {0, 2}
    assert answer["status"] == 0
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["steps"] == 12
    assert kerasnli.load(tmp_path / "run").config.model == "lstm"


@pytest.mark.parametrize("devices, message", [("GPU:97", "no device"), ("cpu:0,CPU:0", "twice")])
def test_a_wrong_device_list_is_refused(devices, message):
    with pytest.raises(InputError, match=message):
        choose_strategy(devices)
