"""Where pairs come from, beside files: SNLI, TFDS, downloads and the demo corpus."""
