"""Decorators that compile numeric functions with numba, and cache the machine code on disk.

Keep whole-array arithmetic and slice assignment out of kernels: each takes longer to compile than
a kernel of plain loops does, and every user's first run waits for it.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numba

from tasks.kernels.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_config_lock = Lock()
_OPTIONS = {"nogil": True, "error_model": "numpy"}
with suppress(ImportError):
    from numba.core.cpu import CPUTargetOptions

    # An undocumented option, which saves a fifth of a small kernel's compilation.
    if hasattr(CPUTargetOptions, "no_cfunc_wrapper"):
        _OPTIONS["no_cfunc_wrapper"] = True


def kernel(function: Function) -> Function:
    """Compile on first use. Arithmetic keeps its written order."""
    return _compiled(function)


def fast_kernel(function: Function) -> Function:
    """As ``kernel``, but sums may be reordered and fused, which lets reductions vectorise."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compiled(function: Function, **options: Any) -> Function:
    jit: Callable[..., Function] = partial(numba.njit, function, **_OPTIONS, **options)
    folder = cache_folder(Path(inspect.getfile(function)).parent)
    if folder is not None:
        # The setting is put back, so that it does not move the cache of a user's own functions.
        with _config_lock, suppress(RuntimeError, AttributeError):
            before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
            try:
                return jit(cache=True)
            finally:
                numba.config.CACHE_DIR = before
    return jit()
