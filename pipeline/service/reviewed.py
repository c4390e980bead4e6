"""Pairs citations with the headings that a client chose for them."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from pipeline.suggestion import Heading, Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.model.model import Model

Chosen = list[tuple[str, FiniteFloat]]

_CHOSEN = TypeAdapter(Chosen)
_OPENING = re.compile(rb"\s*+\[\s*+(?P<last>\]\s*\Z)?")
_PAIR = rb'\[\s*+"(?:[^"\\]|\\.)*+"\s*+,[\s\d.eE+-]++\]'
_ROW = re.compile(rb"\s*+(\[(?:[\s,]*+%b)*+\s*+\])\s*+(?:,|(?P<last>\]\s*\Z))" % _PAIR)
_ROW_BYTES = 2_000_000
"""Room for every descriptor of MeSH."""


def reviewed(model: Model, citations: Iterable[Citation], headings: bytes) -> Iterator[Suggestion]:
    """``headings`` is a JSON list that holds a list of ``[ui, score]`` for each citation."""
    columns, names = model.headings.numbers, model.vocabulary.names
    read = given = 0
    for citation, chosen in zip_longest(citations, rows_of(headings)):
        read += citation is not None
        given += chosen is not None
        if citation is None:
            raise InputError(
                f"The file has {read:,} citations but the headings are for more; give one list "
                "for each."
            )
        if chosen is None:
            continue
        for ui, _ in chosen:
            if ui not in columns:
                raise InputError(f"The model's vocabulary has no {ui[:20]!r}; give descriptor ids.")
        kept = [Heading(ui, names[columns[ui]], score) for ui, score in chosen]
        yield Suggestion(citation, kept, model.commonest_heading)
    if given < read:
        raise InputError(
            f"The file has {read:,} citations but the headings are for {given:,}; give one list "
            "for each."
        )


def rows_of(text: bytes) -> Iterator[Chosen]:
    """Parses one citation's list at a time, since the whole would take ten times its size."""
    found = _OPENING.match(text)
    while found and not found["last"]:
        if found := _ROW.match(text, found.end(), found.end() + _ROW_BYTES):
            try:
                yield _CHOSEN.validate_json(found[1])
            except ValidationError:
                found = None
    if not found:
        raise InputError(
            "The headings must be JSON: for each citation, a list of [ui, score] pairs."
        )
