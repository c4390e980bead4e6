"""What planning sees of the outside world, which all the workers of a pool must see alike."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_answers: ContextVar[dict[str, Any] | None] = ContextVar("answers", default=None)


@contextmanager
def sharing(answers: dict[str, Any]) -> Iterator[None]:
    """Have ``agreed`` give these answers, and add to them the ones that it has to look up."""
    token = _answers.set(answers)
    try:
        yield
    finally:
        _answers.reset(token)


def agreed(key: str, look: Callable[[], Any]) -> Any:
    """``look()`` as JSON values, or what it gave the first worker of the pool that this joins."""
    answers = _answers.get()
    if answers is None:
        answers = {}
    if key not in answers:
        answers[key] = json.loads(json.dumps(look()))
    return answers[key]
