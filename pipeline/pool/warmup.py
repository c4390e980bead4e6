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
    """Both steps use numba's internals, so each is skipped on a version that lacks them."""
    with suppress(ImportError, AttributeError):
        from numba.core.caching import Cache

        # Two processes that save one kernel for different types or processors can pick the same
        # file name, after which the index leads one of them to the other's code.
        Cache.load_overload = _locked(Cache.load_overload, shared=True)
        Cache.save_overload = _locked(Cache.save_overload, shared=False)
    with suppress(ImportError, AttributeError):
        from numba.core.registry import cpu_target

        # The first call of any kernel, even a cached one, registers all that numba can compile.
        cpu_target.target_context.refresh()


def _locked(method: Callable[..., Any], *, shared: bool) -> Callable[..., Any]:
    """A method of numba's cache, run under a lock on its folder where one can be taken."""

    def locked(kernel_cache: Any, *arguments: Any, **options: Any) -> Any:
        with ExitStack() as held:
            with suppress(AttributeError, OSError, SettingsError):
                held.enter_context(Lock(Path(kernel_cache.cache_path, ".lock"), shared=shared))
            return method(kernel_cache, *arguments, **options)

    return locked
