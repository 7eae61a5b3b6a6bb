"""Searches with another KerasTuner tuner, and trains the winner as an ordinary run.

python tuning/bayesian.py SPACE.toml searches/bayesian

SPACE.toml has the settings and the space, as tuning/spinn-small.toml does. Name `train`, `dev` and
`vectors` at its top, or every trial trains on all of SNLI.
"""

import argparse
import tomllib
from pathlib import Path

import kerasnli


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space", type=Path, help="a TOML file, as for `kerasnli tune`")
    parser.add_argument("out", type=Path)
    parser.add_argument("--trials", type=int, default=12)
    args = parser.parse_args(argv)

    kerasnli.tune_process()
    import keras_tuner

    settings = tomllib.loads(args.space.read_text(encoding="utf-8"))
    space = settings.pop("space", None)
    hypermodel = kerasnli.HyperModel(kerasnli.make_config(**settings), space)
    tuner = keras_tuner.BayesianOptimization(
        hypermodel,
        objective="val_accuracy",
        max_trials=args.trials,
        num_initial_points=max(2, args.trials // 3),
        seed=1,
        max_consecutive_failed_trials=args.trials + 1,  # By default, three end the search.
        directory=args.out,
        project_name="trials",
    )
    tuner.search(verbose=2)

    best = hypermodel.config_for(tuner.get_best_hyperparameters()[0])
    print(kerasnli.train(best, args.out / "best", hypermodel.data))


if __name__ == "__main__":
    main()
