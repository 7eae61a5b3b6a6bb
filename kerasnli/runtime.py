"""Process-wide settings. Nothing here runs on import: a program asks for it."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def tune_process() -> None:
    """Applies the settings that the command line runs with. Call it before importing TensorFlow.

    It turns on oneDNN, lets GPU memory grow on demand and quiets TensorFlow's start-up log,
    each unless the environment already says otherwise. It also has glibc keep freed memory,
    so that each step's large tensors are not faulted in again page by page.
    """
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The largest that glibc accepts.
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
