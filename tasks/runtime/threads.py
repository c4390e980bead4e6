"""Threads for a stage that cannot be sharded. No result may depend on how many there are."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tasks.runtime.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads:
    """A pool of one thread a usable core, up to ``most``. They end when it is collected."""

    def __init__(self, most: int) -> None:
        count = min(most, usable_cores())
        self._pool = ThreadPoolExecutor(count) if count > 1 else None

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self._pool.map(work, items) if self._pool else map(work, items)
