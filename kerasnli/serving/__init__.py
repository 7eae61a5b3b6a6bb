"""The SavedModel: raw text in, labels out, in stock TensorFlow ops."""
