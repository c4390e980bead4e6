"""Progress reports from long loops, passed to the listener that the running stage has set."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[float, str], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(fraction: float, note: str = "") -> None:
    """Say how much of the current stage is done. Cheap enough to call for every batch."""
    if listener := _listener.get():
        listener(fraction, note)


def track(items: Collection[Item], note: str = "") -> Iterator[Item]:
    for done, item in enumerate(items):
        report(done / len(items), note)
        yield item
