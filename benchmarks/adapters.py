"""Times training with adapters against `transformers` and `peft`, on the checkpoint of `large`.

python -m benchmarks.adapters PAIRS

Both have adapters on every dense layer of every block, no dropout in the backbone, Adam with
clipping, and the very same batches: ours, which are sorted by length.
"""

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from benchmarks.contest import THREADS, contest
from benchmarks.tables import spread
from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.readers.pairs import PairSet
from kerasnli.storage.hub import find_checkpoint

BATCH = 32
_DENSES = r".*encoder\.layer\.\d+\..*(query_proj|key_proj|value_proj|dense)"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.adapters", description=__doc__)
    parser.add_argument("file", type=Path, help="labelled pairs")
    parser.add_argument("--pairs", type=int, default=384, help="in one timing")
    parser.add_argument("--rank", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--precision", default="float32")
    args = parser.parse_args()
    pairs = kerasnli.read_pairs(args.file)
    pairs = dataclasses.replace(pairs, pairs=pairs.pairs[: args.pairs])
    settings = pairs, args.rank, args.precision
    with contest({"ours": (_batches, *settings)}) as turns:
        batches = turns()["ours"].result
    recipes = {name: (_in_kerasnli, name, *settings) for name in ("deberta", "tree-deberta")}
    with contest({"transformers": (_in_pytorch, batches, *settings[1:]), **recipes}) as turns:
        rounds = [turns() for _ in range(args.rounds + 1)][1:]

    rates = {n: np.array([len(pairs) / each[n].seconds for each in rounds]) for n in rounds[0]}
    print(f"{len(pairs)} pairs, rank {args.rank}, {args.precision}, {THREADS} threads.\n")
    print("| | Pairs/s | Times `transformers` | Peak memory |\n|---|---|---|---|")
    for name, rate in rates.items():
        ratio, peak = spread(rate / rates["transformers"], ".2f"), rounds[-1][name].peak_bytes
        print(f"| `{name}` | {spread(rate, '.1f')} | {ratio} | {peak / 1e9:.2f} GB |")


def _prepared(model: str, pairs: PairSet, rank: int, precision: str) -> tuple[Any, Any, Any]:
    config = kerasnli.make_config(model, lora_rank=rank, precision=precision)
    data = kerasnli.prepare(config, pairs, pairs)
    epoch = data.train.from_step(0, BATCH, seed=0).take(data.train.steps_per_epoch(BATCH))
    return config, data, epoch


def _batches(*settings: Any) -> Callable[[], list]:
    epoch = _prepared("deberta", *settings)[2].as_numpy_iterator()
    return lambda: [(x["pieces"], x["piece_counts"], labels) for x, labels in epoch]


def _in_kerasnli(*settings: Any) -> Callable[[], None]:
    config, data, epoch = _prepared(*settings)
    model, steps = kerasnli.build_model(config, data.vectors), data.train.steps_per_epoch(BATCH)
    kerasnli.compile_model(model, config, steps_per_epoch=1000)

    def train() -> None:
        model.fit(epoch, steps_per_epoch=steps, verbose=0, shuffle=False)

    return train


def _in_pytorch(batches: list, rank: int, precision: str) -> Callable[[], None]:
    import peft
    import torch
    from transformers import AutoModelForSequenceClassification

    torch.set_num_threads(THREADS)
    model = AutoModelForSequenceClassification.from_pretrained(
        find_checkpoint(DEFAULT_LEAVES).folder,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    adapters = peft.LoraConfig(task_type="SEQ_CLS", r=rank, lora_alpha=rank, target_modules=_DENSES)
    model = peft.get_peft_model(model, adapters).train()
    learning = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.Adam(learning, 1e-4)

    def train() -> None:
        for pieces, counts, labels in ([torch.tensor(x).long() for x in b] for b in batches):
            mask = torch.arange(pieces.shape[1]) < counts[:, None]
            with torch.autocast("cpu", enabled=precision == "bfloat16"):
                loss = model(input_ids=pieces, attention_mask=mask, labels=labels).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learning, 5.0)
            optimizer.step()
            optimizer.zero_grad()

    return train


if __name__ == "__main__":
    main()
