"""TF Serving's warm-up file: requests that the server replays before it takes traffic."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"


def write_warmup(folder: Path, requests: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
    """Writes one record for each signature, from its inputs by name."""
    path = folder / WARMUP_FILE
    path.parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, inputs in requests.items():
            log = PredictionLog()
            request = log.predict_log.request
            request.model_spec.signature_name = signature
            for name, strings in inputs.items():
                request.inputs[name].CopyFrom(tf.make_tensor_proto(list(strings), tf.string))
            writer.write(log.SerializeToString())
