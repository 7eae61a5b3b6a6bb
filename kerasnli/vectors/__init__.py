"""Word vectors: reading their files, and choosing a vocabulary with them."""
