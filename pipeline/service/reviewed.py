"""Pairs citations with the records that a client chose for them."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from pipeline.suggestion import Heading, Label, Subheading, Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.model.model import Model


class _Scored(BaseModel):
    ui: str
    score: FiniteFloat


class _Label(_Scored):
    name: str


class _Subheading(_Scored):
    name: str = ""
    major: bool = False


class _Heading(_Scored):
    major: bool | None = None
    subheadings: list[_Subheading] | None = None


class _Record(BaseModel):
    """A result of ``/api/suggest``, whose other keys are not read."""

    headings: list[_Heading]
    publication_types: list[_Label] | None = None
    substances: list[_Label] | None = None
    reviewed: bool | None = None
    rejected: list[str] = []


def _bracketed(depth: int) -> bytes:
    """Matches the extent of a JSON list or object that nests no deeper."""
    inner = b"|" + _bracketed(depth - 1) if depth > 1 else b""
    return rb'[\[{](?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"%b)*+[\]}]' % inner


_PAIRS = TypeAdapter(list[tuple[str, FiniteFloat]])
_OPENING = re.compile(rb"\s*+\[\s*+(?P<last>\]\s*\Z)?")
_ROW = re.compile(rb"\s*+(null|%b)\s*+(?:,|(?P<last>\]\s*\Z))" % _bracketed(5))
_ROW_BYTES = 2_000_000
"""Room for every descriptor of MeSH."""


def reviewed_parts(model: Model, headings: bytes) -> Collection[str]:
    """Lists of ``[ui, score]`` say nothing of the rest of the record."""
    return model.record_parts if b"{" in headings else ()


def reviewed(model: Model, citations: Iterable[Citation], headings: bytes) -> Iterator[Suggestion]:
    """``headings`` is a JSON list with a result, or a list of ``[ui, score]``, for each.

    A citation that has null there is left out.
    """
    parts, read, given = reviewed_parts(model, headings), 0, 0
    for citation, row in zip_longest(citations, enumerate(rows_of(headings), 1)):
        read += citation is not None
        given, chosen = row or (given, None)
        if citation is None:
            raise InputError(
                f"The file has {read:,} citations but the headings are for more; give one list "
                "for each."
            )
        if chosen is not None:
            yield _suggestion(model, parts, citation, chosen)
    if given < read:
        raise InputError(
            f"The file has {read:,} citations but the headings are for {given:,}; give one list "
            "for each."
        )


def rows_of(text: bytes) -> Iterator[_Record | None]:
    """Parses one citation's at a time, since the whole would take ten times its size."""
    found = _OPENING.match(text)
    while found and not found["last"]:
        if found := _ROW.match(text, found.end(), found.end() + _ROW_BYTES):
            try:
                if found[1] == b"null":
                    yield None
                elif found[1].startswith(b"{"):
                    yield _Record.model_validate_json(found[1])
                else:
                    pairs = _PAIRS.validate_json(found[1])
                    yield _Record(headings=[_Heading(ui=ui, score=score) for ui, score in pairs])
            except ValidationError:
                found = None
    if not found:
        raise InputError(
            "The headings must be JSON: for each citation, a result as /api/suggest gives it, or "
            "a list of [ui, score] pairs."
        )


def _suggestion(
    model: Model, parts: Collection[str], citation: Citation, chosen: _Record
) -> Suggestion:
    headings = []
    for one in chosen.headings:
        pairs = [_subheading(model, pair) for pair in one.subheadings or ()]
        major = one.major or any(pair.major for pair in pairs)
        headings.append(
            Heading(one.ui, descriptor_name(model, one.ui), one.score).having(
                major if "major" in parts else None, pairs if "subheadings" in parts else None
            )
        )
    types, substances = (
        [Label(one.ui, one.name, one.score) for one in labels or ()]
        for labels in (chosen.publication_types, chosen.substances)
    )
    return Suggestion(
        citation,
        headings,
        model.commonest_heading,
        publication_types=types if "publication_types" in parts else None,
        substances=substances if "substances" in parts else None,
        reviewed=chosen.reviewed,
        rejected=chosen.rejected,
    )


def descriptor_name(model: Model, ui: str) -> str:
    if ui not in model.headings.numbers:
        raise InputError(f"The model's vocabulary has no {ui[:20]!r}; give descriptor ids.")
    return model.name_of(ui)


def _subheading(model: Model, given: _Subheading) -> Subheading:
    if not (name := model.vocabulary.qualifier_names.get(given.ui, given.name)):
        raise InputError(f"MeSH has no subheading {given.ui[:20]!r}; give its id or its name.")
    return Subheading(given.ui, name, given.score, given.major)
