"""Attention that an LSTM accumulates along the hypothesis."""

import keras
import tensorflow as tf

from kerasnli.engine import executor
from kerasnli.engine.packing import build_chain, pack
from kerasnli.engine.schedule import plan_by_transition
from kerasnli.engine.stage import Rows, Stage
from kerasnli.layers.attention import Attended, Attention
from kerasnli.layers.encoder import Constituents
from kerasnli.layers.loops import empty_table
from kerasnli.layers.lstm_cell import LSTMCell


@keras.saving.register_keras_serializable("kerasnli")
class LinearAttention(Attention):
    """Wang and Jiang's match-LSTM, over words or constituents (Gupta and Desai, eq. 7-9).

    Each hypothesis state in turn attends over the premise's. An LSTM reads
    [hypothesis state; attended premise], and its h goes into the next query.

    Args:
        units: The width of the attention and of the LSTM.
        aligned_start: Whether to add a bias inside the attention's tanh, and to start out attending
            to the premise states that are most like the hypothesis's. It learns much faster.

    Call with `premise` and `hypothesis`, the `Constituents` of any encoder. It returns
    `Attended`. Padding gets no weight and takes no step.
    """

    def build(self, premise_shape: tuple, hypothesis_shape: tuple) -> None:
        premise_width, hypothesis_width = premise_shape[0][-1], hypothesis_shape[0][-1]
        self.build_attention(premise_width, hypothesis_width)
        self.state_kernel = self.new_kernel("state_kernel", self.units)
        self.cell = LSTMCell(self.units, dtype=self.dtype_policy)
        self.cell.build((None, hypothesis_width + premise_width))

    def call(self, premise: Constituents, hypothesis: Constituents) -> Attended:
        premise, hypothesis = Constituents(*premise), Constituents(*hypothesis)
        chain = build_chain(hypothesis.mask)
        schedule = plan_by_transition(chain)
        own = pack(
            hypothesis.states,
            tf.gather(chain.sentence, schedule.items),
            tf.gather(chain.position, schedule.items),
        )
        tables = self.loop_tables(premise.states, premise.mask, chain)
        tables["h"] = tables["c"] = empty_table(chain, self.units, own.dtype)

        look = self.attention_stage(chain, schedule, own, [chain.previous], self.state_kernel)
        own_kernel, kernel = tf.split(self.cell.kernel, [own.shape[-1], -1])
        accumulate = Stage(
            schedule,
            multiplied=[Rows("attended", chain.row), Rows("h", chain.previous)],
            kernel=kernel,
            bias=self.cell.bias,
            offset=own @ own_kernel,
            squashes=self.cell.SQUASHES,
            carried=[Rows("c", chain.previous)],
            combine=self.cell.combine,
            written=[Rows("h", chain.row), Rows("c", chain.row)],
        )
        tables = executor.run(tables, [look, accumulate])
        return Attended(
            tf.gather(tables["h"], chain.last), tf.gather(tables["weights"], chain.grid)
        )
