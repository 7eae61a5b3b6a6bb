"""Writes `recorded.json`: what `transformers` and `peft` give. It needs those and `torch`.

python -m tests.backbones.record
"""

import json
import zlib
from pathlib import Path

import numpy as np

from tests.backbones import tiny

RECORDED = Path(__file__).with_name("recorded.json")
# The last pair is long enough for its far pieces to share positions.
TINY_PAIRS = [
    ("It isn't a dog.", "A cat"),
    ("a", "a"),
    ("The man is running. " * 9, "The dog sleeps"),
]
RANK = 2
ENGLISH = [
    ("The ferry leaves at 7:45 and costs €12.50.", "The ferry is not free."),
    ("Nobody in the café ordered soup.", "Someone ordered soup."),
    ("She might sell the mill.", "The mill was sold."),
    (" ".join(f"On day {n}, the depot sent out {n * n} crates." for n in range(30)), "It sent 81."),
]
FOREIGN = [
    ("Die Fähre fährt jeden Morgen um sieben Uhr ab.", "Die Fähre fährt nie."),
    ("¿Quién cerró el molino? Lo cerró la alcaldesa.", "El molino está cerrado."),
    ("渡轮每天早上七点出发，票价十二元。", "渡轮不是免费的。"),
]
CHECKPOINTS = {
    "cross-encoder/nli-deberta-v3-xsmall": ENGLISH,
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": ENGLISH,
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": ENGLISH,
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": ENGLISH + FOREIGN,
}
DENSES = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mixed": "attention.output.dense",
    "widened": "intermediate.dense",
    "narrowed": "output.dense",
}


def adapter_values(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.2, shape).astype("f")


def of_tiny():
    import peft
    import torch
    import transformers

    folder = tiny.shared_checkpoint()
    split = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    rows = [[split.encode(t.strip(), add_special_tokens=False) for t in p] for p in TINY_PAIRS]
    rows = [torch.tensor([1, *first, 2, *second, 2]) for first, second in rows]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    order = [tiny.LABELS.index(name) for name in ("entailment", "neutral", "contradiction")]
    result = model(ids, ids > 0, output_hidden_states=True)
    found = {
        "verdicts": result.logits.log_softmax(-1)[:, order],
        "first pair's states": torch.stack(result.hidden_states)[:, 0, : len(rows[0])],
    }

    paths = {
        f"blocks.{number}.{ours}": f"deberta.encoder.layer.{number}.{theirs}"
        for number in range(tiny.LAYERS)
        for ours, theirs in DENSES.items()
    }
    config = peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules=list(paths.values()))
    model, adapters = peft.inject_adapter_in_model(config, model).eval(), {}
    for name, path in paths.items():
        layer = model.get_submodule(path)
        for half, linear in (("down", layer.lora_A.default), ("up", layer.lora_B.default)):
            weight = adapters[f"{name}.{half}"] = linear.weight
            weight.data = torch.tensor(adapter_values(f"{name}.{half}", weight.T.shape).T)
    verdicts = found["adapted verdicts"] = model(ids, ids > 0).logits.log_softmax(-1)[:, order]
    verdicts.trace().backward()
    found |= {name: weight.grad.T for name, weight in adapters.items()}
    return {
        name: value.detach().double().round(decimals=6).tolist() for name, value in found.items()
    }


def of_checkpoint(name):
    import torch
    import transformers

    load = transformers.AutoModelForSequenceClassification.from_pretrained
    model, split = (
        load(name, dtype=torch.float32).eval(),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    rows = (model(**split(*pair, return_tensors="pt")).logits[0] for pair in CHECKPOINTS[name])
    names = model.config.id2label
    return [{names[n]: round(p, 6) for n, p in enumerate(r.softmax(-1).tolist())} for r in rows]


if __name__ == "__main__":
    records = of_tiny() | {name: of_checkpoint(name) for name in CHECKPOINTS}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in records.items())
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
