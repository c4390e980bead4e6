"""Citations from the objects of a JSON request, under any of the keys that ``Indexer`` takes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from pipeline.service.schemas import GivenCitation
from tasks.base.citation import Citation
from tasks.model.batching import citations_of

_KEYS = frozenset(GivenCitation.model_fields)
_COLUMN_ADVICE = re.compile(r" or give --column \S+=NAME")


def read_objects(
    objects: Sequence[dict[str, Any]], on_notice: Callable[[str], None]
) -> list[Citation]:
    """As ``Indexer`` reads mappings. The notices leave out advice that only fits files."""
    return list(citations_of(objects, lambda notice: on_notice(_COLUMN_ADVICE.sub("", notice))))


def given_citations(
    objects: Sequence[dict[str, Any]], on_notice: Callable[[str], None], list_name: str = ""
) -> list[Citation]:
    """``on_notice`` is told of unused keys that look like text. Errors name ``list_name``."""
    if not all(one.keys() <= _KEYS for one in objects):
        read = read_objects(objects, on_notice)
        objects = [_under_own_keys(*pair) for pair in zip(read, objects, strict=True)]
    citations = []
    for number, one in enumerate(objects):
        try:
            citations.append(GivenCitation.model_validate(one).citation())
        except ValidationError as error:
            first = error.errors()[0]
            place = ("body", *((list_name, number) if list_name else ()), *first["loc"])
            raise RequestValidationError([{**first, "loc": place}]) from None
    return citations


def _under_own_keys(read: Citation, given: dict[str, Any]) -> dict[str, Any]:
    """An ``id`` is given back as it came, and spans count in the text as it came."""
    if given.keys() <= _KEYS:
        return given
    exact = {
        key: value
        for key in ("id", "title", "abstract")
        if isinstance(value := given.get(key), str | int)
        and (value != "" if key == "id" else str(value).split() == getattr(read, key).split())
    }
    return {key: getattr(read, key) for key in _KEYS} | exact
