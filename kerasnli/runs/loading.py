"""Opening a run."""

import tempfile
import zipfile
from pathlib import Path

from kerasnli.data.preprocessor import Preprocessor
from kerasnli.errors import InputError
from kerasnli.models.factory import finish_for_scoring, in_precision, seeded_model
from kerasnli.models.policy import is_int8_faster
from kerasnli.runs.run import Run
from kerasnli.storage import manifest, weights
from kerasnli.storage.stored_run import find_run
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.vocabulary import Vocabulary


def load(
    run: str | Path | None = None,
    trees: str | None = None,
    *,
    leaves: str | Path | None = None,
    xla: bool | None = None,
    precision: str | None = None,
) -> Run:
    """Opens a run, to answer with. Its backbone's adapters are merged, and learn no more.

    Args:
        run: "large" (the default), "shipped", a run folder, a `.keras` file, or a DeBERTa-v3
            inference checkpoint on the Hugging Face hub or on disk.
        trees: Where trees come from, in place of the run's own setting.
        leaves: A folder with the run's checkpoint, in place of where it looks for that.
        xla: Whether to compile the model with XLA. By default it is compiled only with a GPU.
        precision: "float32", "bfloat16" or "int8", whichever the run was trained in. The default
            is float32, but int8 for the package's `large` on a CPU where that is faster.

    Raises:
        InputError: It is no run, is damaged, or has a newer format. Or its checkpoint cannot be
            had.
    """
    stored = find_run(run)
    if precision is None:  # Only of `large` is it known what int8 costs.
        is_quick = stored.path == manifest.LARGE_RUN and not xla and is_int8_faster()
        precision = "int8" if is_quick else "float32"
    config = in_precision(stored.config.with_values({"xla": xla}), precision)
    config.warn_of_unused(name for name, value in (("trees", trees), ("leaves", leaves)) if value)
    checkpoint = stored.checkpoint(leaves)
    if stored.description:
        arrays = weights.expanded(stored.description.read_weights(stored.path))
        preprocessor = Preprocessor.read(stored.path, config, checkpoint, trees)
        sizes = len(preprocessor.vocabulary), stored.description.vector_width
        model = seeded_model(config, *sizes, checkpoint, weights.adapter_rank(arrays))
        weights.assign(weights.named_variables(model), arrays, stored.path / manifest.WEIGHTS)
    elif stored.keras_config:
        sizes = stored.keras_config["vocabulary_size"], stored.keras_config["vector_width"]
        model = seeded_model(config, *sizes, checkpoint, stored.keras_config.get("rank", 0))
        try:
            with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(stored.path) as archive:
                archive.extractall(
                    folder, [n for n in archive.namelist() if n.startswith("assets/")]
                )
                preprocessor = Preprocessor.read(Path(folder, "assets"), config, checkpoint, trees)
            model.load_weights(stored.path)
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot use {stored.path} ({str(error).splitlines()[0]}).") from None
    else:
        words, source = Vocabulary([]), TreeSource(config.tree_mode)
        preprocessor = Preprocessor.of(config, words, source, checkpoint)
        model = seeded_model(config, len(words), 0, checkpoint)
    finish_for_scoring(model)
    model.preprocessor = preprocessor
    return Run(model, preprocessor)
