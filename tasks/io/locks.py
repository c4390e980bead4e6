"""File locks, which hold across hosts and which the kernel frees when their process is killed."""

import fcntl
import os
from collections.abc import Iterable
from pathlib import Path

from tasks.base.errors import SettingsError


class Lock:
    def __init__(self, path: Path, *, shared: bool = False) -> None:
        self.path = path
        self._mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX

    def acquire(self, *, wait: bool) -> bool:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(self._descriptor, self._mode | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            os.close(self._descriptor)
            if isinstance(error, BlockingIOError):
                return False
            raise SettingsError(
                f"{self.path} cannot be locked ({error.strerror}); use a folder on a file system "
                "that supports flock."
            ) from error
        return True

    def release(self) -> None:
        # Closing alone would leave it held by children that were forked meanwhile.
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        os.close(self._descriptor)

    def __enter__(self) -> None:
        self.acquire(wait=True)

    def __exit__(self, *exception: object) -> None:
        self.release()


def first_free(paths: Iterable[Path]) -> Lock | None:
    """Acquire the first of these locks that nobody holds, if there is one."""
    return next((lock for lock in map(Lock, paths) if lock.acquire(wait=False)), None)


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    if free := first_free([path]):
        free.release()
    return not free
