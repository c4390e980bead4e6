"""File listings that a pool's first worker records, so that all its workers plan one graph."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_answers: ContextVar[dict[str, Any] | None] = ContextVar("answers", default=None)


@contextmanager
def sharing(answers: dict[str, Any]) -> Iterator[None]:
    """Within this context, ``agreed`` reads from ``answers`` and adds new keys to it."""
    token = _answers.set(answers)
    try:
        yield
    finally:
        _answers.reset(token)


def agreed(key: str, look: Callable[[], Any]) -> Any:
    """The value that the pool has recorded under ``key``, or else ``look()``, as JSON values."""
    answers = _answers.get()
    if answers is None:
        answers = {}
    if key not in answers:
        answers[key] = json.loads(json.dumps(look()))
    return answers[key]
