"""Interpreter settings that shorten the command's start. Only the command applies them."""

import atexit
import gc
import os


def tune_interpreter() -> None:
    # Imports make many objects and no garbage, and nothing needs collecting on the way out.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # The cores go to worker processes, so BLAS need not start a thread for each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
