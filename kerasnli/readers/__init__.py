"""Users' files in, rows out. Nothing here imports TensorFlow."""
