"""The text formats in which an indexer's predictions come, each read as records."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import orjson

from tasks.base.errors import InputError
from tasks.corpus.entries import ReadOptions, Record, Unreadable, lines_of
from tasks.corpus.formats.detect import read_entries
from tasks.io.streams import Content

_MTI_LINE = re.compile(r"^[^|\n]+\|[^|\n]+\|[^|\n]*\|-?[\d.]+\|[A-Z]", re.MULTILINE)
_MTI_HEADINGS = ("MH", "CT", "HM")
_MTI_REPLACEMENT = re.compile(r'Replacement for "([^"]+)"')
_IDS_COLUMN, _SCORES_COLUMN = "meshline_ids", "meshline_scores"


class Assigned(NamedTuple):
    """One citation's headings, as ids or names, with their scores."""

    id: str | None
    headings: list[tuple[str, float]]


def read_assigned(content: Content) -> Iterator[Assigned]:
    if re.match(r'\{[^\[]*"documents"\s*:', content.opening):
        return _bioasq(content)
    if content.opening.startswith("{"):
        return _json_lines(content)
    if _IDS_COLUMN in content.opening:
        return _table(content)
    if _MTI_LINE.search(content.opening):
        return _mti(content)
    raise not_predictions(content.name)


def not_predictions(name: str) -> InputError:
    return InputError(
        f"{name} holds no predictions; give MTI's output, a BioASQ submission, or the JSON Lines, "
        "Parquet or CSV that meshline writes."
    )


def _unreadable(content: Content, place: str, expected: str) -> InputError:
    return InputError(f"{content.name}, {place}: expected {expected}; correct or remove it.")


def _mti(content: Content) -> Iterator[Assigned]:
    """Types SH and NM are not descriptors. HM is the heading that such a substance maps to."""
    citations: dict[str, list[tuple[str, float]]] = {}
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            if not line.strip("- \t\r\n"):
                continue
            try:
                id, term, _, score, kind, *notes = line.rstrip().split("|")
                headings = citations.setdefault(id.strip(), [])
                if kind == "ET":
                    headings.append((_MTI_REPLACEMENT.findall(notes[0])[0], float(score)))
                elif kind.startswith(_MTI_HEADINGS):
                    headings.append((term, float(score)))
            except (ValueError, IndexError) as error:
                expected = "PMID|term|CUI|score|type|notes, with an entry term's heading in quotes"
                raise _unreadable(content, f"line {number}", expected) from error
    return (Assigned(id, headings) for id, headings in citations.items())


def _from_object(id: object, headings: Any) -> Assigned:
    """A heading is an id or name, or an object with ``ui`` or ``name`` and perhaps ``score``."""
    if not isinstance(headings, list):
        raise TypeError
    scored = []
    for rank, heading in enumerate(headings, 1):
        given = {"ui": heading} if isinstance(heading, str) else heading
        score = given.get("score")
        scored.append(
            (str(given.get("ui") or given["name"]), 1 / rank if score is None else float(score))
        )
    return Assigned(None if id is None else str(id), scored)


def _json_lines(content: Content) -> Iterator[Assigned]:
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            try:
                if line.strip():
                    record = orjson.loads(line)
                    yield _from_object(record["id"], record["headings"])
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                expected = '{"id": ..., "headings": [{"ui": ..., "score": ...}]}'
                raise _unreadable(content, f"line {number}", expected) from error


def _bioasq(content: Content) -> Iterator[Assigned]:
    with content.text() as text:
        whole = text.read()
    place = "at its top"
    try:
        for number, record in enumerate(orjson.loads(whole)["documents"], 1):
            place = f"document {number}"
            yield _from_object(record["pmid"], record["labels"])
    except orjson.JSONDecodeError as error:
        raise _unreadable(content, f"line {error.lineno}", "valid JSON") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _unreadable(content, place, '{"pmid": ..., "labels": [...]}') from error


def _table(content: Content) -> Iterator[Assigned]:
    for number, entry in enumerate(read_entries(content, ReadOptions()), 1):
        if isinstance(entry, Unreadable):
            raise InputError(f"{entry.describe(content.name)}; correct or remove that record.")
        if isinstance(entry, Record):
            cells = dict(entry.citation.fields)
            try:
                ids, scores = _parts(cells[_IDS_COLUMN]), _parts(cells.get(_SCORES_COLUMN, ""))
                # A spreadsheet may save a lone score with a decimal comma.
                numbers = [score.replace(",", ".") for score in scores]
                pairs = zip(ids, numbers or repeat(None, len(ids)), strict=True)
                yield _from_object(entry.citation.id, [{"ui": ui, "score": s} for ui, s in pairs])
            except (ValueError, KeyError) as error:
                expected = f"one of {_SCORES_COLUMN} for each of {_IDS_COLUMN}"
                raise _unreadable(content, f"record {number}", expected) from error


def _parts(cell: str) -> Sequence[str]:
    """A cell that starts with a minus is written with an apostrophe, lest it pass for a formula."""
    return cell.lstrip("'").replace(";", " ").split()
