"""Interpreter settings that shorten the command's start. Only the command applies them."""

import atexit
import gc
import os


def tune_interpreter(command: str) -> None:
    # Imports make many objects and no garbage, and nothing needs collecting on the way out.
    # A short prediction ends before its first collection, but a server must not hoard cycles.
    gc.set_threshold(1_000_000 if command == "predict" else 200_000)
    atexit.register(gc.freeze)
    # The cores go to worker processes, so BLAS need not start a thread for each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
