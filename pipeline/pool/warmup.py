"""Loads once in the worker what each of its children would otherwise load for itself."""

import importlib
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from tasks.base.errors import SettingsError
from tasks.io.locks import Lock


def preload(modules: Iterable[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    if "pyarrow" in sys.modules:
        _prepare_arrow()
    if "numba" in sys.modules:
        _prepare_numba()


@cache
def _prepare_arrow() -> None:
    import pyarrow as pa

    # Its first conversion imports pandas, if that is installed.
    pa.array([0])


@cache
def _prepare_numba() -> None:
    # The lock uses numba's internals, so it is skipped on a version that lacks them.
    with suppress(ImportError, AttributeError):
        from numba.core.compiler_lock import global_compiler_lock
        from numba.core.dispatcher import Dispatcher

        # Taking numba's own lock first keeps a process's threads from waiting for each other.
        Dispatcher.compile = global_compiler_lock(_one_at_a_time(Dispatcher.compile))
    from tasks.kernels.warm_up import warm_up

    warm_up(1)


def _one_at_a_time(compile_kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles under a lock on that kernel's cache, where one can be taken.

    A second process then waits and loads the first one's code. Without it, two that save a kernel
    for different types or processors can also pick one file name, and later run each other's code.
    """

    def locked(kernel: Any, signature: Any) -> Any:
        with ExitStack() as held:
            with suppress(AttributeError, OSError, SettingsError):
                # A kernel that calls itself comes here again, and already holds its lock.
                if (folder := kernel.stats.cache_path) and not kernel.is_compiling:
                    name = f"{kernel.py_func.__module__}.{kernel.py_func.__name__}.lock"
                    held.enter_context(Lock(Path(folder, name)))
            return compile_kernel(kernel, signature)

    return locked
