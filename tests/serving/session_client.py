"""Calls an export's signatures through the Session loader, where kerasnli cannot be imported."""

import gc
import json
import sys

sys.modules["kerasnli"] = None
gc.disable()  # Importing TensorFlow and loading graphs would spend much of their time on it.

import tensorflow.compat.v1 as tf  # noqa: E402

# Optimising each signature's graph would take far longer than running it. Other clients do that.
config = tf.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})
for line in sys.stdin:  # One request and one answer a line, so that one process serves many.
    request, answers = json.loads(line), {}
    with tf.Session(graph=tf.Graph(), config=config) as session:
        graph = tf.saved_model.loader.load(session, ["serve"], request["export"])
        for name, inputs in request["calls"].items():
            signature = graph.signature_def[name]
            outputs = session.run(
                {key: info.name for key, info in signature.outputs.items()},
                {signature.inputs[key].name: strings for key, strings in inputs.items()},
            )
            answers[name] = {key: value.tolist() for key, value in outputs.items()}
    answers["signatures"] = sorted(n for n in graph.signature_def if not n.startswith("__"))
    print(json.dumps(answers, default=bytes.decode), flush=True)
