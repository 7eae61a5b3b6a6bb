"""A run behind the batcher: its export's signatures, in this process."""

import threading
from collections.abc import Sequence

from kerasnli.data.sentences import utf8
from kerasnli.errors import InputError
from kerasnli.runs.run import Run
from kerasnli.server.batching import Batcher
from kerasnli.serving.signatures import DEFAULT
from kerasnli.tasks.predictor import Judgement

_WARM_UP = b"( A ( dog runs ) )"  # It is both a text and a tree.


class Served:
    """Traces each signature and calls it once.

    Attributes:
        inputs: The names of each signature's inputs.
    """

    def __init__(self, run: Run) -> None:
        self.run, self.inputs = run, run.signatures.inputs
        for name, inputs in {**self.inputs, run.signatures.judge: self.inputs[DEFAULT]}.items():
            run.signatures.answer(name, [(_WARM_UP,) * len(inputs)])
        run.preprocessor.sizes([_WARM_UP.decode()])
        if run.config.preset.reads_documents:
            run.preprocessor.tree(_WARM_UP.decode())
        if run.config.precision == "int8":
            run.model.backbone.int8.compile_all()
        self.batcher = Batcher(run.signatures.answer)


class SharedRun:
    """What one request's `check` or `classify` takes for a run. Its pairs share the batches."""

    def __init__(self, served: Served, gone: threading.Event) -> None:
        self._batcher, self._gone = served.batcher, gone
        self.preprocessor, self.labels = served.run.preprocessor, served.run.labels
        self.config, self._judge = served.run.config, served.run.signatures.judge

    def judge(self, premises: list[str], hypotheses: list[str]) -> Sequence[Judgement]:
        """Waits for the pairs' answers."""
        rows = list(zip(map(utf8, premises), map(utf8, hypotheses), strict=True))
        answers = self._batcher.submit(self._judge, rows, self._gone).result()
        if error := next(filter(None, (answer["error"] for answer in answers)), None):
            raise InputError(f"{error.decode()}.")
        return [Judgement(answer["probabilities"], answer.get("faults")) for answer in answers]
