"""Loads once in the worker what each of its children would otherwise load for itself."""

import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import tasks
from tasks.io.locks import Lock


def choose_kernel_cache(workdir: Path) -> None:
    """numba caches beside the source or else under the home folder, and fails with neither."""
    places = (Path(tasks.__file__).parent, Path(os.environ.get("HOME", "/")))
    if not any(os.access(place, os.W_OK) for place in places):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(workdir / "kernels"))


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
    from numba.core.caching import Cache
    from numba.core.registry import cpu_target

    # Two processes that save one kernel for different types or processors can pick the same
    # file name, after which the index leads one of them to the other's code.
    Cache._guard_against_spurious_io_errors = _alone_in_cache
    # The first call of any kernel, even a cached one, registers all that numba can compile.
    cpu_target.target_context.refresh()


@contextmanager
def _alone_in_cache(kernel_cache: Any) -> Iterator[None]:
    with Lock(Path(kernel_cache.cache_path) / f"{kernel_cache._impl.filename_base}.lock"):
        yield
