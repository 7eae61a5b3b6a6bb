"""The whole job in ordinary Keras: tf.data, `model.fit`, export.

python pipelines/fit_and_export.py TRAIN DEV VECTORS OUT
"""

import sys
from pathlib import Path

import kerasnli


def main(train: str, dev: str, vectors: str, out: str) -> None:
    kerasnli.tune_process()  # Before TensorFlow is imported.
    config = kerasnli.make_config("spinn", train=train, dev=dev, vectors=vectors, epochs=3)
    data = kerasnli.prepare(config)

    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, data.train.steps_per_epoch(config.batch_size))
    model.fit(
        data.train.shuffled(config.batch_size),
        validation_data=data.dev.by_length(),
        epochs=config.epochs,
        shuffle=False,  # The dataset shuffles itself.
    )

    run = kerasnli.Run(model, data.preprocessor)
    run.save(Path(out) / "run")
    print(run.export(Path(out) / "export"))


if __name__ == "__main__":
    main(*sys.argv[1:])
