"""The formats but Parquet in which an indexer's predictions come, each read as records."""

import re
from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

import orjson

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.entries import ReadOptions, Record, Unreadable, lines_of
from tasks.corpus.formats.detect import read_entries
from tasks.corpus.formats.own_output import MARKED_KEYWORD
from tasks.ensemble.outside_parts import Parts, items_of, parts_of_cells, parts_of_object
from tasks.io.streams import Content
from tasks.runtime.terminal import say

_MTI_LINE = re.compile(r"^[^|\n]+\|[^|\n]+\|[^|\n]*\|-?[\d.]+\|[A-Z]", re.MULTILINE)
_MTI_ERROR = re.compile(r"\*\*\*\s+ERROR|^\W*ERROR\b")
_MTI_HEADINGS = ("MH", "CT", "HM")
_MTI_REPLACEMENT = re.compile(r'Replacement for "([^"]+)"')
_IDS_COLUMN, _SCORES_COLUMN = "meshline_ids", "meshline_scores"


class Assigned(NamedTuple):
    """One citation's headings, as ids or names, with their scores."""

    id: str | None
    headings: list[tuple[str, float]]
    parts: Parts


def read_records(content: Content) -> Iterator[Assigned]:
    if content.head.startswith(b"PK\x03\x04"):
        return _table(content)
    if re.match(r'\{[^\[]*"documents"\s*:', content.opening):
        return _json_list(content, "documents", "pmid", "labels")
    if content.opening.startswith("{"):
        return _json_lines(content)
    if re.match(r"\[\s*\{", content.opening):
        return _json_list(content, None, "id", "headings")
    if re.match(r"PMID-.*\s+OWN - NOTNLM", content.opening):
        return (_from_object(one.id, list(one.mesh), {}) for one in _citations(content))
    if re.match(r"TY  - ", content.opening):
        return _ris(content)
    if _IDS_COLUMN in _column_name(content.opening):
        return _table(content)
    if _MTI_LINE.search(content.opening):
        return _mti(content)
    raise not_predictions(content.name)


def _column_name(text: str) -> str:
    return re.sub(r"[ -]", "_", text.lower())


def not_predictions(name: str) -> InputError:
    return InputError(
        f"{name} holds no predictions; give MTI's output, a BioASQ submission, or what `meshline "
        "predict` writes in any format but the table."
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
            if _MTI_ERROR.search(line):
                say(f"{content.name}, line {number}: left out MTI's error {line.strip()[:80]!r}")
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
    return (Assigned(id, headings, {}) for id, headings in citations.items())


def _from_object(id: object, headings: Any, parts: Parts) -> Assigned:
    """A heading is an id or name, or an object with ``ui`` or ``name`` and perhaps ``score``."""
    if not isinstance(headings, list):
        raise TypeError
    scored = []
    for rank, heading in enumerate(headings, 1):
        given = {"ui": heading} if type(heading) in (str, int, float) else heading
        ui, score = given.get("ui", given.get("uri")), given.get("score")
        scored.append(
            (
                _id_text(given["name"] if ui in (None, "") else ui),
                1 / rank if score is None else float(score),
            )
        )
    return Assigned(None if id is None else _id_text(id), scored, parts)


def _id_text(value: object) -> str:
    """A data frame with a gap in its ids saves 7 as 7.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _json_lines(content: Content) -> Iterator[Assigned]:
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            try:
                if line.strip():
                    record = orjson.loads(line)
                    yield _from_object(record["id"], record["headings"], parts_of_object(record))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                expected = '{"id": ..., "headings": [{"ui": ..., "score": ...}]}'
                raise _unreadable(content, f"line {number}", expected) from error


def _json_list(content: Content, key: str | None, id: str, headings: str) -> Iterator[Assigned]:
    """A list of objects with the keys ``id`` and ``headings``, at the top or under ``key``."""
    with content.text() as text:
        whole = text.read()
    place = "at its top"
    try:
        top = orjson.loads(whole)
        for number, record in enumerate(top[key] if key else top, 1):
            place = f"document {number}"
            yield _from_object(record[id], record[headings], parts_of_object(record))
    except orjson.JSONDecodeError as error:
        raise _unreadable(content, f"line {error.lineno}", "valid JSON") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _unreadable(content, place, f'{{"{id}": ..., "{headings}": [...]}}') from error


def _citations(content: Content) -> Iterator[Citation]:
    for entry in read_entries(content, ReadOptions(details=True)):
        if isinstance(entry, Unreadable):
            raise InputError(f"{entry.describe(content.name)}; correct or remove that record.")
        if isinstance(entry, Record):
            yield entry.citation


def _ris(content: Content) -> Iterator[Assigned]:
    """Only the keywords that meshline marked count."""
    any_marked = False
    for citation in _citations(content):
        keywords = "\n".join(value for tag, value in citation.fields if tag == "KW")
        names = [name for name, field in MARKED_KEYWORD.findall(keywords) if field == "mh"]
        any_marked |= bool(names)
        yield _from_object(citation.id or dict(citation.fields).get("ID"), names, {})
    if not any_marked:
        raise not_predictions(content.name)


def _table(content: Content) -> Iterator[Assigned]:
    for number, citation in enumerate(_citations(content), 1):
        cells = {_column_name(name.strip()): cell for name, cell in citation.fields}
        if _IDS_COLUMN not in cells:
            raise not_predictions(content.name)
        ids, scores = items_of(cells[_IDS_COLUMN]), items_of(cells.get(_SCORES_COLUMN, ""))
        # A spreadsheet may save a lone score with a decimal comma.
        numbers = [score.replace(",", ".") for score in scores]
        try:
            pairs = zip(ids, numbers or repeat(None, len(ids)), strict=True)
            headings = [{"ui": ui, "score": score} for ui, score in pairs]
            yield _from_object(citation.id, headings, parts_of_cells(cells))
        except ValueError as error:
            expected = f"one of {_SCORES_COLUMN} for each of {_IDS_COLUMN}"
            raise _unreadable(content, f"record {number}", expected) from error
