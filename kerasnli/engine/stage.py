"""One cell's share of each step of a loop, forward and in reverse.

A stage gathers rows, makes one matrix product, applies its cell's pointwise maths and writes
new rows:

    gates = squashes(split(concat(rows of `multiplied`) @ kernel + bias + offset))
    rows of `written` = combine(*gates, *rows of `carried`)

For `( ( a b ) c )`, with words in rows 1 to 3 (see `packing`), a TreeLSTM is one stage:

    step   multiplied    carried       written
    0      h[1], h[2]    c[1], c[2]    h[4], c[4]
    1      h[4], h[3]    c[4], c[3]    h[5], c[5]
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import NamedTuple

import tensorflow as tf

from kerasnli.engine import fixed, inplace
from kerasnli.engine.affine import transposed, with_bias, with_ones
from kerasnli.engine.schedule import Schedule

Tables = dict[str, tf.Tensor]
Squash = Callable[[tf.Tensor], tf.Tensor]

# Each squash's gradient, from its output.
_REVERSES = {
    tf.sigmoid: tf.raw_ops.SigmoidGrad,
    tf.tanh: tf.raw_ops.TanhGrad,
    tf.identity: lambda y, dy: dy,
}


class Rows(NamedTuple):
    """One row of a table for each item of a Chain or Forest, or else the whole table."""

    table: str
    pointers: tf.Tensor | None = None  # [items]


class Stage(NamedTuple):
    """The module's docstring shows how the fields combine.

    Attributes:
        squashes: `tf.sigmoid`, `tf.tanh` or `tf.identity` for each equal part of the product.
        combine: It must be deterministic, and must take all that needs a gradient as arguments.
        written: Each row is written once, before it is read, and must start as a constant.
        kernel: None where nothing is multiplied; the gates then come from the offset alone.
        offset: [scheduled, gates], in the order of `schedule.items`: whatever part of the gates
            can be worked out before the loop.
        deferred: The carried tables whose gradient is cheaper after the loop. Each function
            makes it from the filled tables and their gradients.
    """

    schedule: Schedule
    squashes: Sequence[Squash]
    carried: Sequence[Rows]
    combine: Callable[..., Sequence[tf.Tensor]]
    written: Sequence[Rows]
    multiplied: Sequence[Rows] = ()
    kernel: tf.Tensor | None = None
    bias: tf.Tensor | None = None
    offset: tf.Tensor | None = None
    deferred: Mapping[str, Callable[[Tables, Tables], tf.Tensor]] = {}

    @property
    def memory(self) -> ModuleType:
        """How its tables are read and written."""
        return inplace if self.schedule.width is None else fixed

    def prepared(self) -> "Stage":
        """Reorders the pointers so that each step's are one slice, and folds the bias in."""

        def reorder(group: Sequence[Rows]) -> list[Rows]:
            return [Rows(t, None if i is None else self.schedule.ordered(i)) for t, i in group]

        kernel = None if self.kernel is None else tf.convert_to_tensor(self.kernel)
        if self.bias is not None:
            kernel = with_bias(kernel, self.bias)
        return self._replace(
            kernel=kernel,
            multiplied=reorder(self.multiplied),
            carried=reorder(self.carried),
            written=reorder(self.written),
        )

    def reversed(self) -> "Stage":
        """A prepared stage with its kernel transposed, once for all steps of `backward`."""
        return self if self.kernel is None else self._replace(kernel=transposed(self.kernel))

    def saved_widths(self) -> list[int]:
        """The widths of what `forward` returns for the reverse loop: the inputs, then the gates."""
        inputs = [] if self.kernel is None else [self.kernel.shape[0]]
        return inputs + [self.width() // len(self.squashes)] * len(self.squashes)

    def width(self) -> int:
        """The width of all gates together."""
        source: tf.Tensor = self.offset if self.kernel is None else self.kernel
        return source.shape[-1]

    def forward(self, step: tf.Tensor, tables: Tables) -> tuple[Tables, list[tf.Tensor]]:
        """Runs one step of a prepared stage."""
        now, saved, terms = self.schedule.slicer(step), [], []
        if self.kernel is not None:
            inputs = self._read(tables, self.multiplied, now)
            saved.append(tf.concat(inputs, axis=1) if self.bias is None else with_ones(inputs))
            terms.append(saved[0] @ self.kernel)
        if self.offset is not None:
            terms.append(now(self.offset))
        parts = _columns(tf.add_n(terms), self.saved_widths()[len(saved) :])
        gates = [squash(part) for squash, part in zip(self.squashes, parts, strict=True)]
        outputs = self.combine(*gates, *self._read(tables, self.carried, now))
        tables = dict(tables)
        for (t, index), rows in zip(self.written, outputs, strict=True):
            tables[t] = self.memory.set_rows(tables[t], now(index), rows)
        return tables, saved + gates

    def backward(
        self, step: tf.Tensor, tables: Tables, gates: list[tf.Tensor], d_tables: Tables
    ) -> tuple[Tables, tf.Tensor]:
        """Takes a `reversed` stage's step. Returns the gradients of tables and gates' sum."""
        now = self.schedule.slicer(step)
        carried = self._read(tables, self.carried, now)
        wanted = [n for n, rows in enumerate(self.carried) if rows.table not in self.deferred]
        sources = [gates, [carried[n] for n in wanted]]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            outputs = list(self.combine(*gates, *carried))
        upstream = [tf.cast(d, gates[0].dtype) for d in self._read(d_tables, self.written, now)]
        d_gates, d_rows = tape.gradient(outputs, sources, upstream)
        each = zip(self.squashes, gates, d_gates, strict=True)
        d_sum = tf.concat([_REVERSES[squash](y=y, dy=dy) for squash, y, dy in each], axis=1)
        if self.kernel is not None:
            d_inputs = d_sum @ self.kernel
            d_rows += _columns(d_inputs, [tables[t].shape[-1] for t, _ in self.multiplied])
        d_tables = dict(d_tables)
        read = [*(self.carried[n] for n in wanted), *self.multiplied]
        for (t, index), d in zip(read, d_rows, strict=True):
            if d is None:
                continue
            d = tf.cast(d, d_tables[t].dtype)
            if index is None:
                d_tables[t] += d
            else:
                d_tables[t] = self.memory.add_to_rows(d_tables[t], now(index), d)
        return d_tables, d_sum

    def _read(self, tables: Tables, group: Sequence[Rows], now: Callable) -> list[tf.Tensor]:
        get = self.memory.get_rows
        return [tables[t] if index is None else get(tables[t], now(index)) for t, index in group]


def _columns(matrix: tf.Tensor, widths: Sequence[int]) -> list[tf.Tensor]:
    """Cuts blocks of columns from a matrix."""
    starts = itertools.accumulate(widths, initial=0)
    return [tf.slice(matrix, [0, s], [-1, w]) for s, w in zip(starts, widths, strict=False)]
