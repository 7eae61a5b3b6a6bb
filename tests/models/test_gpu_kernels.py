"""What can be checked of the GPU path without a GPU."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

import kerasnli
from kerasnli.data.batches import batch_spec
from kerasnli.engine import inplace
from tests import support

# These only hold subgraphs, whose own ops are checked.
CONTAINERS = {"While", "StatelessWhile", "If", "StatelessIf", "Placeholder"}
# Between them, these use every layer.
COVERING = ["bow", "lstm-att", "match-lstm", "tree-att", "tree-align"]


def operations(graph):
    for operation in graph.get_operations():
        yield operation
        for attribute in ("_body_graph", "_cond_graph", "_true_graph", "_false_graph"):
            if hasattr(operation, attribute):
                yield from operations(getattr(operation, attribute))


def has_gpu_kernel(operation):
    attributes = operation.node_def.attr
    return any(
        kernel.device_type in ("GPU", "DEFAULT")
        and all(
            attributes[rule.name].type in rule.allowed_values.list.type
            for rule in kernel.constraint
        )
        for kernel in kernels.get_registered_kernels_for_op(operation.type).kernel
    )


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this TensorFlow has no GPU kernels")
@pytest.mark.parametrize("name", COVERING)
def test_every_float_op_of_a_training_step_has_a_gpu_kernel(name, monkeypatch):
    monkeypatch.setattr(inplace, "has_gpu", lambda: True)
    config = support.tiny_config(name, "paper" if name == "match-lstm" else "fast", num_layers=2)
    model = kerasnli.build_model(config, np.ones((5, 3), np.float32))
    kerasnli.compile_model(model, config, steps_per_epoch=10)
    step = tf.function(model.train_step, autograph=False)
    graph = step.get_concrete_function(
        (batch_spec(model.config.preset), tf.TensorSpec([None], tf.int32))
    ).graph

    found = list(operations(graph))
    assert not [
        op
        for op in found
        if any(out.dtype == tf.string for out in op.outputs) and op.type != "Const"
    ]
    floating = [op for op in found if any(t.dtype.is_floating for t in (*op.inputs, *op.outputs))]
    assert ("InplaceUpdate" in {op.type for op in floating}) == (name != "bow")  # Loops are seen.
    assert {
        op.type for op in floating if op.type not in CONTAINERS and not has_gpu_kernel(op)
    } == set()
    assert {op.name for op in floating if "CPU" in op.device} == set()
    planning = [
        op for op in found if op.type in ("Where", "Unique", "TopKV2", "UniqueWithCountsV2")
    ]
    assert planning and all("CPU" in op.device for op in planning)
