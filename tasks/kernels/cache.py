"""Finds a folder for compiled kernels.

numba runs whatever it finds in its cache, so a folder that another user can write is never chosen.
"""

import logging
import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def cache_folder(source: Path) -> str | None:
    """numba's ``CACHE_DIR`` for modules in ``source``: empty for beside them, None for no cache."""
    if (named := os.environ.get("NUMBA_CACHE_DIR")) and _can_write(Path(named)):
        return named
    # Whoever can write here can already replace Python's own bytecode.
    return "" if _can_write(source / "__pycache__") else _private_folder()


@cache
def _private_folder() -> str | None:
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    temporary = Path(os.environ.get("TMPDIR") or "/tmp")
    for place in (home / "numba" / "meshline", temporary / f"meshline-kernels-{os.geteuid()}"):
        with suppress(OSError, RuntimeError):
            folder = place.expanduser().parent.resolve() / place.name
            if _can_write(folder, 0o700) and _is_private(folder):
                return str(folder)
    logging.getLogger(__name__).warning(
        "No private folder can be written, so kernels are compiled at every start; "
        "set NUMBA_CACHE_DIR to a folder of your own to keep them."
    )
    return None


def _can_write(folder: Path, mode: int = 0o777) -> bool:
    with suppress(OSError):
        folder.mkdir(mode, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK | os.X_OK)


def _is_private(folder: Path) -> bool:
    """Whether no other user but root can enter it, or put another folder in its place."""
    own = folder.lstat()
    if not stat.S_ISDIR(own.st_mode) or own.st_uid != os.geteuid() or own.st_mode & 0o077:
        return False
    return all(
        parent.st_uid in (0, own.st_uid)
        and (parent.st_mode & stat.S_ISVTX or not parent.st_mode & 0o022)
        for parent in map(Path.lstat, folder.parents)
    )
