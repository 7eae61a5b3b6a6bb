"""The one recurrent loop of the library, and its hand-written reverse.

Every recurrence here is a list of stages, run in turn at each step over tables of states.
A stage gathers rows, makes one matrix product, applies its cell's pointwise maths and writes
new rows:

    gates = split(concat(rows of `multiplied`) @ kernel + offset)
    rows of `written` = activate(*gates, *rows of `carried`)

For `( ( a b ) c )`, with words in rows 1 to 3 (see `packing`), a TreeLSTM is one stage:

    step   multiplied    carried       written
    0      h[1], h[2]    c[1], c[2]    h[4], c[4]
    1      h[4], h[3]    c[4], c[3]    h[5], c[5]

Autodiff through such a loop would keep a copy of each table for each step, and would add up a
kernel-sized gradient at each. But a row is written only once, so the final tables hold every
input of every step. The reverse loop therefore keeps only the gates, differentiates `activate`
again where it needs to, and passes back the gradients of states alone. Each kernel's gradient
is one large product after the loop.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import tensorflow as tf

from kerasnli.layers import inplace
from kerasnli.layers.packing import HOST
from kerasnli.layers.schedule import Schedule

Tables = dict[str, tf.Tensor]
Stores = list[tf.TensorArray]

# How many steps may be under way at once. Each write waits for the table's last one, and no row
# changes after a step has read it, so the overlap is safe.
_OVERLAP = 4
_differentiable = ContextVar("differentiable", default=True)


class Rows(NamedTuple):
    """One row of a table for each item of a Chain or Forest."""

    table: str
    index: tf.Tensor  # [items]


class Stage(NamedTuple):
    """One cell's share of each step. The module's docstring shows how the fields combine.

    Attributes:
        kernel: None where nothing is multiplied; the gates are then the offset alone.
        offset: A bias [gates], or [scheduled, gates] in the order of `schedule.items`. It holds
            whatever part of the gates can be worked out before the loop.
        gate_count: Into how many equal parts the product is split.
        activate: Maps the gates and the carried rows to the written rows. It must be
            deterministic, and must take all that needs a gradient as arguments.
        written: Each row is written once, before it is read, and must start as a constant.
    """

    schedule: Schedule
    multiplied: Sequence[Rows]
    kernel: tf.Tensor | None
    offset: tf.Tensor
    gate_count: int
    carried: Sequence[Rows]
    activate: Callable[..., Sequence[tf.Tensor]]
    written: Sequence[Rows]

    def gate_widths(self) -> list[int]:
        """The width of each gate."""
        return [self.offset.shape[-1] // self.gate_count] * self.gate_count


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
    stages = [_prepared(stage) for stage in stages]
    if not _differentiable.get():
        return _forward(tables, stages)[0]
    weights = [weight for stage in stages for weight in (stage.kernel, stage.offset)]
    names = list(tables)

    @tf.custom_gradient
    def loop(*inputs: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., list[tf.Tensor]]]:
        given = inputs[len(names) :]
        bound = [
            stage._replace(kernel=kernel, offset=offset)
            for stage, kernel, offset in zip(stages, given[::2], given[1::2], strict=True)
        ]
        filled, gates = _forward(dict(zip(names, inputs, strict=False)), bound)

        def reverse(*upstream: tf.Tensor | None) -> list[tf.Tensor]:
            d_tables = {
                name: tf.zeros_like(filled[name]) if d is None else tf.convert_to_tensor(d)
                for name, d in zip(names, upstream, strict=True)
            }
            d_tables, d_gates = _backward(filled, gates, d_tables, bound)
            gradients = [d_tables[name] for name in names]
            for stage, d in zip(bound, d_gates, strict=True):
                rows = [tf.gather(filled[t], index) for t, index in stage.multiplied]
                gradients.append(
                    tf.matmul(tf.concat(rows, 1), d, transpose_a=True) if rows else None
                )
                gradients.append(tf.reduce_sum(d, axis=0) if stage.offset.shape.rank == 1 else d)
            return gradients

        return [filled[name] for name in names], reverse

    return dict(zip(names, loop(*tables.values(), *weights), strict=True))


def _forward(tables: Tables, stages: Sequence[Stage]) -> tuple[Tables, list[Stores]]:
    steps = _count_steps(stages)

    def body(step: tf.Tensor, tables: Tables, saved: list[Stores]) -> tuple:
        tables, saved = dict(tables), list(saved)
        for number, stage in enumerate(stages):
            now = _slicer(stage, step)
            inputs = [tf.gather(tables[t], now(index)) for t, index in stage.multiplied]
            if not inputs:
                joined = now(stage.offset)
            elif stage.offset.shape.rank == 1:
                joined = tf.nn.bias_add(tf.concat(inputs, 1) @ stage.kernel, stage.offset)
            else:
                joined = tf.concat(inputs, 1) @ stage.kernel + now(stage.offset)
            gates = _columns(joined, stage.gate_widths())
            carried = [tf.gather(tables[t], now(index)) for t, index in stage.carried]
            for (t, index), rows in zip(
                stage.written, stage.activate(*gates, *carried), strict=True
            ):
                tables[t] = inplace.set_rows(tables[t], now(index), rows)
            saved[number] = [s.write(step, g) for s, g in zip(saved[number], gates, strict=True)]
        return step + 1, tables, saved

    tables = _owning(tables, [rows for stage in stages for rows in stage.written])
    saved = [[_store(stage, width, steps) for width in stage.gate_widths()] for stage in stages]
    start = (tf.constant(0), tables, saved)
    _, tables, saved = tf.while_loop(
        lambda step, *_: step < steps, body, start, parallel_iterations=_OVERLAP
    )
    return tables, saved


def _backward(
    tables: Tables, saved: Sequence[Stores], d_tables: Tables, stages: Sequence[Stage]
) -> tuple[Tables, list[tf.Tensor]]:
    steps = _count_steps(stages)

    def body(step: tf.Tensor, d_tables: Tables, d_saved: Stores) -> tuple:
        d_tables, d_saved = dict(d_tables), list(d_saved)
        for number, stage in reversed(list(enumerate(stages))):
            now = _slicer(stage, step)
            gates = [store.read(step) for store in saved[number]]
            carried = [tf.gather(tables[t], now(index)) for t, index in stage.carried]
            with tf.GradientTape() as tape:
                tape.watch([*gates, *carried])
                outputs = list(stage.activate(*gates, *carried))
            d_outputs = [tf.gather(d_tables[t], now(index)) for t, index in stage.written]
            d_gates, d_rows = tape.gradient(outputs, [gates, carried], d_outputs)
            d_joined = tf.concat(d_gates, 1)
            if stage.multiplied:
                d_inputs = tf.matmul(d_joined, stage.kernel, transpose_b=True)
                d_rows += _columns(d_inputs, [tables[t].shape[-1] for t, _ in stage.multiplied])
            for (t, index), d in zip([*stage.carried, *stage.multiplied], d_rows, strict=True):
                if d is not None:
                    d_tables[t] = inplace.add_to_rows(d_tables[t], now(index), d)
            d_saved[number] = d_saved[number].write(step, d_joined)
        return step - 1, d_tables, d_saved

    d_tables = _owning(d_tables, [rows for s in stages for rows in (*s.multiplied, *s.carried)])
    start = (steps - 1, d_tables, [_store(s, s.offset.shape[-1], steps) for s in stages])
    _, d_tables, d_saved = tf.while_loop(
        lambda step, *_: step >= 0, body, start, parallel_iterations=_OVERLAP
    )
    return d_tables, [store.concat() for store in d_saved]


def _prepared(stage: Stage) -> Stage:
    """Reads a stage's weights, and reorders its pointers so that each step's are one slice."""

    def reorder(group: Sequence[Rows]) -> list[Rows]:
        with tf.device(HOST):
            return [Rows(t, tf.gather(index, stage.schedule.items)) for t, index in group]

    offset = tf.convert_to_tensor(stage.offset)
    no_kernel = tf.zeros([0, offset.shape[-1]], offset.dtype)
    return stage._replace(
        kernel=tf.convert_to_tensor(stage.kernel) if stage.multiplied else no_kernel,
        offset=offset,
        multiplied=reorder(stage.multiplied),
        carried=reorder(stage.carried),
        written=reorder(stage.written),
    )


def _owning(tables: Tables, changed: Sequence[Rows]) -> Tables:
    names = {rows.table for rows in changed}
    return {name: inplace.own(table) if name in names else table for name, table in tables.items()}


def _count_steps(stages: Sequence[Stage]) -> tf.Tensor:
    with tf.device(HOST):
        return tf.size(stages[0].schedule.splits) - 1


def _slicer(stage: Stage, step: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    begin, end = stage.schedule.splits[step], stage.schedule.splits[step + 1]
    return lambda values: values[begin:end]


def _columns(matrix: tf.Tensor, widths: Sequence[int]) -> list[tf.Tensor]:
    """Cuts a matrix into blocks of columns."""
    starts = itertools.accumulate(widths, initial=0)
    return [tf.slice(matrix, [0, s], [-1, w]) for s, w in zip(starts, widths, strict=False)]


def _store(stage: Stage, width: int, steps: tf.Tensor) -> tf.TensorArray:
    """Room for one [rows, width] tensor for each step."""
    return tf.TensorArray(
        stage.offset.dtype,
        size=steps,
        element_shape=[None, width],
        infer_shape=False,
        clear_after_read=False,
    )
