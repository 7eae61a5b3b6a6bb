"""The pretrained transformer, DeBERTa-v3, as Keras layers."""
