"""The one recurrent loop of the library, and its hand-written reverse.

Every recurrence here is a list of stages (see `stage`), run in turn at each step over tables of
states. Autodiff through such a loop would keep a copy of each table for each step, and would add
up a kernel-sized gradient at each. But a row is written only once, so the final tables hold every
state that a step read. The reverse loop therefore keeps only each product's inputs and gates, and
passes back the gradients of states alone. Each kernel's gradient is one large product after it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import tensorflow as tf

from kerasnli.engine.affine import transposed
from kerasnli.engine.precision import widened
from kerasnli.engine.stage import Rows, Stage, Tables

Stores = list[tf.TensorArray]

# How many steps may be under way at once. Each write waits for the table's last one, and no row
# changes after a step has read it, so the overlap is safe.
_OVERLAP = 4
_differentiable = ContextVar("differentiable", default=True)


@contextmanager
def forward_only() -> Iterator[None]:
    """Leaves the gradient out of what is traced inside. A SavedModel cannot hold it."""
    token = _differentiable.set(False)
    try:
        yield
    finally:
        _differentiable.reset(token)


def run(tables: Tables, stages: Sequence[Stage]) -> Tables:
    """Runs stages whose schedules have equally many steps, and returns the filled tables."""
    stages = [stage.prepared() for stage in stages]
    if not _differentiable.get():
        return _forward(tables, stages, keep=False)[0]
    weights = [
        {name: value for name in ("kernel", "offset") if (value := getattr(s, name)) is not None}
        for s in stages
    ]
    structure = (tables, weights)

    @tf.custom_gradient
    def loop(*inputs: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., list[tf.Tensor]]]:
        empty, given = tf.nest.pack_sequence_as(structure, inputs)
        bound = [stage._replace(**own) for stage, own in zip(stages, given, strict=True)]
        filled, saved = _forward(empty, bound, keep=True)

        def reverse(*upstream: tf.Tensor | None) -> list[tf.Tensor]:
            d_tables = {
                name: tf.zeros_like(filled[name]) if d is None else tf.convert_to_tensor(d)
                for name, d in tf.nest.pack_sequence_as(filled, upstream).items()
            }
            d_tables, d_sums = _backward(filled, saved, d_tables, bound)
            d_weights = []
            for stage, stores, d_sum in zip(bound, saved, d_sums, strict=True):
                d_weights.append({} if stage.offset is None else {"offset": d_sum})
                if stage.kernel is not None:
                    d_weights[-1]["kernel"] = transposed(stores[0].concat()) @ d_sum
                for name, gradient in stage.deferred.items():
                    d_tables[name] += gradient(filled, d_tables)
            return tf.nest.flatten((d_tables, d_weights))

        return tf.nest.flatten(filled), reverse

    return tf.nest.pack_sequence_as(tables, loop(*tf.nest.flatten(structure)))


def _forward(tables: Tables, stages: Sequence[Stage], keep: bool) -> tuple[Tables, list[Stores]]:
    steps = stages[0].schedule.steps()

    def body(step: tf.Tensor, tables: Tables, saved: list[Stores]) -> tuple:
        saved = list(saved)
        for number, stage in enumerate(stages):
            tables, values = stage.forward(step, tables)
            saved[number] = [s.write(step, v) for s, v in zip(saved[number], values, strict=False)]
        return step + 1, tables, saved

    tables = _owning(
        tables, [rows for stage in stages for rows in stage.written], stages[0].memory.own
    )
    saved = [[_store(tables, s, w) for w in s.saved_widths() if keep] for s in stages]
    start = (tf.constant(0), tables, saved)
    _, tables, saved = tf.while_loop(
        lambda step, *_: step < steps, body, start, parallel_iterations=_OVERLAP
    )
    return tables, saved


def _backward(
    tables: Tables, saved: Sequence[Stores], d_tables: Tables, stages: Sequence[Stage]
) -> tuple[Tables, list[tf.Tensor]]:
    steps = stages[0].schedule.steps()
    backwards = [(number, stage.reversed()) for number, stage in enumerate(stages)][::-1]

    def body(step: tf.Tensor, d_tables: Tables, d_saved: Stores) -> tuple:
        d_saved = list(d_saved)
        for number, stage in backwards:
            gates = [store.read(step) for store in saved[number][-len(stage.squashes) :]]
            d_tables, d_sum = stage.backward(step, tables, gates, d_tables)
            d_saved[number] = d_saved[number].write(step, d_sum)
        return step - 1, d_tables, d_saved

    read = [r for s in stages for r in (*s.multiplied, *s.carried) if r.table not in s.deferred]
    # A row's gradient is a sum over the steps that read it, too long a sum for bfloat16.
    d_tables = _owning(tf.nest.map_structure(widened, d_tables), read, stages[0].memory.own)
    start = (steps - 1, d_tables, [_store(tables, stage, stage.width()) for stage in stages])
    _, d_tables, d_saved = tf.while_loop(
        lambda step, *_: step >= 0, body, start, parallel_iterations=_OVERLAP
    )
    d_tables = {name: tf.cast(d, tables[name].dtype) for name, d in d_tables.items()}
    return d_tables, [store.concat() for store in d_saved]


def _owning(tables: Tables, changed: Sequence[Rows], own: Callable) -> Tables:
    names = {rows.table for rows in changed}
    return {name: own(table) if name in names else table for name, table in tables.items()}


def _store(tables: Tables, stage: Stage, width: int) -> tf.TensorArray:
    return stage.memory.store(stage.schedule, width, next(iter(tables.values())).dtype)
