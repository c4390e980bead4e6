"""Compilation of numeric kernels.

Keep whole-array arithmetic and slice assignment out of them: each takes longer to compile than a
kernel of plain loops does, and every user's first run waits for it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_compile = partial(numba.njit, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Arithmetic keeps its written order."""
    return cast(Function, _compile(function))


def fast_kernel(function: Function) -> Function:
    """As ``kernel``, but sums may be reordered and fused, which lets reductions vectorise."""
    return cast(Function, _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"}))
