"""A DeBERTa-v3 checkpoint with a few random weights, laid out as `transformers` saves one."""

import atexit
import functools
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from tests.text.tiny_pieces import write_tokenizer

WIDTH, INNER, LAYERS, BUCKETS, MAX_PIECES = 8, 12, 3, 16, 200
LABELS = ("contradiction", "entailment", "neutral")


def write_checkpoint(folder, seed=0, labels=LABELS, **changes):
    """Without labels it is a bare encoder, whose names have no prefix."""
    folder.mkdir(parents=True, exist_ok=True)
    pieces = write_tokenizer(folder)
    config = {
        "model_type": "deberta-v2",
        "vocab_size": pieces,
        "hidden_size": WIDTH,
        "pooler_hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 2,
        "max_position_embeddings": MAX_PIECES,
        "position_buckets": BUCKETS,
        "relative_attention": True,
        "position_biased_input": False,
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "pos_att_type": "p2c|c2p",
        "type_vocab_size": 0,
        **({"id2label": dict(enumerate(labels))} if labels else {}),
    }
    (folder / "config.json").write_text(json.dumps(config | changes))

    modules = {"embeddings.LayerNorm": (WIDTH,), "encoder.LayerNorm": (WIDTH,)}
    for number in range(LAYERS):
        of_layer = {
            **{f"attention.self.{part}_proj": (WIDTH, WIDTH) for part in ("query", "key", "value")},
            "attention.output.dense": (WIDTH, WIDTH),
            "attention.output.LayerNorm": (WIDTH,),
            "intermediate.dense": (INNER, WIDTH),
            "output.dense": (WIDTH, INNER),
            "output.LayerNorm": (WIDTH,),
        }
        modules |= {f"encoder.layer.{number}.{name}": shape for name, shape in of_layer.items()}
    shapes = {
        "embeddings.word_embeddings.weight": (pieces, WIDTH),
        "encoder.rel_embeddings.weight": (2 * BUCKETS, WIDTH),
        **_with_biases(modules),
    }
    if labels:
        shapes = {f"deberta.{name}": shape for name, shape in shapes.items()}
        shapes |= _with_biases({"pooler.dense": (WIDTH, WIDTH), "classifier": (len(labels), WIDTH)})
    random = np.random.RandomState(seed)  # Whose numbers never change.
    arrays = {
        name: random.normal(name.endswith("Norm.weight"), 0.4 if len(shape) > 1 else 0.1, shape)
        for name, shape in shapes.items()
    }
    save_file({n: a.astype(np.float32) for n, a in arrays.items()}, folder / "model.safetensors")
    return folder


def _with_biases(modules):
    biases = {f"{name}.bias": shape[:1] for name, shape in modules.items()}
    return {f"{name}.weight": shape for name, shape in modules.items()} | biases


@functools.cache
def shared_checkpoint():
    """One for all tests that leave it as it is."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return write_checkpoint(folder)
