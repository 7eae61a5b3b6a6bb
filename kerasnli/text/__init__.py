"""From text to tokens and trees, in TensorFlow ops that training and serving share."""
