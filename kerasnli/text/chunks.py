"""Cutting sentences of mixed lengths into batches of bounded memory."""

import numpy as np

# The parser and attention need memory in proportion to rows x longest sentence squared.
MAX_ROWS = 256
MAX_CELLS = MAX_ROWS * 32**2


def chunk_bounds(lengths: np.ndarray, max_rows: int = MAX_ROWS) -> np.ndarray:
    """Cuts ascending `lengths` into runs within `max_rows` and `MAX_CELLS`. Returns the cuts."""
    bounds = [0]
    while bounds[-1] < len(lengths):
        window = lengths[bounds[-1] : bounds[-1] + max_rows].astype(np.int64)
        fits = np.arange(1, len(window) + 1) * window**2 <= MAX_CELLS
        bounds.append(bounds[-1] + max(1, int(fits.sum())))
    return np.array(bounds)
