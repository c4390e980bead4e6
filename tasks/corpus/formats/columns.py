"""Citations from named values: the keys of JSON objects and the columns of tables."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from tasks.base.citation import Citation
from tasks.corpus.entries import Record, Unreadable, first_year, indexing_method, one_line
from tasks.mesh.ids import ID_PATTERN

# Names are compared as lower-case letters and digits. An earlier one is preferred.
_NAMES = {
    "id": "pmid pubmedid medlinepmid pubmed pm id uid recordid citationid articleid documentid",
    "title": "title articletitle documenttitle primarytitle papertitle itemtitle ti t1",
    "abstract": "abstract abstracttext abstractnote notesabstract ab n2 summary text",
    "journal": "journal journaltitle journalname journalbook sourcetitle publicationtitle "
    "secondarytitle jt jf so",
    "year": "year publicationyear pubyear publishedyear yearpublished py publicationdate pubdate "
    "dateofpublication date dp",
    "mesh": "mesh meshids meshid meshui meshmajor meshterms meshheadings meshheading "
    "meshdescriptors headings descriptors mh",
    "indexing": "indexing indexingmethod",
}
_MISSING = re.compile(
    r"\s*(|#?n/?a|nan|null|none|#[a-z/0]+[!?]|\[no abstract available])\s*", re.IGNORECASE
)
_SPREADSHEET_NUMBER = re.compile(r"\d{1,3}([,.' \xa0\u202f]\d{3})+|(\d+)[.,]0+")
_EXPONENT = re.compile(r"(\d)[.,](\d+)E\+(\d\d?)", re.IGNORECASE)


@lru_cache(maxsize=256)
def roles_of(names: tuple[str, ...]) -> Mapping[str, tuple[int, ...]]:
    """For each part of a citation, the positions of the names that may hold it, best first."""
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    found = {
        role: tuple(plain.index(name) for name in known.split() if name in plain)
        for role, known in _NAMES.items()
    }
    return {role: positions for role, positions in found.items() if positions}


def names_text(names: Iterable[str]) -> bool:
    """Whether these names include a title's or an abstract's."""
    return bool({"title", "abstract"} & roles_of(tuple(names)).keys())


def record_of(
    names: tuple[str, ...], values: Sequence[Any], place: str, details: bool = False
) -> Record | Unreadable:
    roles = roles_of(names)
    if not roles.keys() & {"id", "title", "abstract"}:
        return Unreadable(place, "it has no id, title or abstract")
    given = {}
    for role, positions in roles.items():
        # A row number in one row must not meet a PMID in another, so only one column gives ids.
        for position in positions[:1] if role == "id" else positions:
            if not _is_missing(value := values[position]):
                given[role] = value
                break
    try:
        citation = Citation(
            _text(given.get("title", ""), "title"),
            _text(given.get("abstract", ""), "abstract"),
            _identifier(given.get("id", "")),
            _text(given.get("journal", ""), "journal") or None,
            first_year(_whole(_text(given.get("year", ""), "year"))),
            _headings(given.get("mesh", [])),
            indexing_method(_text(given.get("indexing", ""), "indexing")),
            fields=_fields(names, values) if details else (),
        )
    except (ValueError, orjson.JSONEncodeError) as error:
        return Unreadable(place, str(error))
    return Record(citation)


def _fields(names: Sequence[str], values: Sequence[object]) -> list[tuple[str, str]]:
    return [pair for pair in zip(names, map(_cell, values), strict=False) if any(pair)]


def _cell(value: object) -> str:
    """Any value of JSON or Parquet, as a table would hold it."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "; ".join(value)
    if isinstance(value, dict | list):
        return orjson.dumps(value, default=str).decode()
    return "" if value is None or value != value else str(value)


def _is_missing(value: object) -> bool:
    if isinstance(value, str):
        return len(value) < 40 and bool(_MISSING.fullmatch(value))
    return value is None or value != value


def _text(value: object, role: str) -> str:
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return one_line(" ".join(value))
    if isinstance(value, dict | list | bool | bytes):
        raise ValueError(f"its {role} is not text")
    return str(value)


def _whole(text: str) -> str:
    """A whole number as a spreadsheet may show it, such as 1,234 or 1234.0, as plain digits."""
    found = _SPREADSHEET_NUMBER.fullmatch(text)
    return (found[2] or re.sub(r"\D", "", text)) if found else text


def _identifier(value: object) -> str | None:
    text = unicodedata.normalize("NFKC", _text(value, "id"))
    if found := _EXPONENT.fullmatch(text):
        if len(found[2]) != int(found[3]):
            raise ValueError(f"a spreadsheet has rounded its id to {text}")
        return found[1] + found[2]
    return re.sub(r"(?i)^pmid:? ?(?=\d+$)", "", _whole(text)) or None


def _headings(value: object) -> list[str]:
    """One of no known shape is kept as text, to be counted as unknown where headings matter."""
    if isinstance(value, str):
        value = _split(value.strip())
    headings = (
        (one.get("ui") or one.get("name") or one) if isinstance(one, dict) else one
        for one in (value if isinstance(value, list) else [value])
    )
    texts = (one.strip() if isinstance(one, str) else _cell(one) for one in headings)
    return list(filter(None, texts))


def _split(cell: str) -> Any:
    """Names hold commas, so a comma parts only ids."""
    if cell.startswith("["):
        with suppress(ValueError):
            return orjson.loads(cell)
        if quoted := re.findall(r"""'([^']*)'|"([^"]*)["]""", cell):
            return ["".join(parts) for parts in quoted]
    if re.fullmatch(rf"(?:{ID_PATTERN}[\s,]+)+{ID_PATTERN}", cell):
        return re.findall(ID_PATTERN, cell)
    return re.split(r"[;|\r\n]", cell)
