"""What a cell of a table, or a value of JSON or Parquet, says as text, a year, an id or a list."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import orjson

from tasks.base.citation import could_be_pmid
from tasks.corpus.cleaning import is_placeholder
from tasks.corpus.entries import first_year, one_line
from tasks.corpus.formats.ris_tags import named_pmid
from tasks.mesh.ids import ID_PATTERN

MAX_VALUES = 500_000
"""In one record. OpenAlex describes a paper of 3,000 authors in a fifth as many."""

_TEXT_KEYS = ("text", "#text", "value", "title", "AbstractText", "InvertedIndex", "en", "name")
_HEADING_KEYS = (
    *("ui", "descriptor_ui", "mesh_id", "name", "descriptorName", "descriptor_name"),
    *("DescriptorName", "descriptor", "mesh_heading", "uri", "label", "value"),
)
_QUALIFIER_KEYS = ("qualifier_ui", "qualifier_id", "qualifierName", "qualifier_name", "qualifier")
_QUALIFIER_LISTS = ("meshQualifierList", "qualifiers", "subheadings")
_STAR_KEYS = ("is_major_topic", "majorTopic_YN", "MajorTopicYN", "major_topic", "is_major", "major")
_PRINTED = ("descriptor_ui", "qualifier_ui", "is_major_topic")
_PRINTED_KEY = re.compile(r"""\b(\w++)["']? ?[:=] *["']?(\w*)""")
_SPREADSHEET_NUMBER = re.compile(r"\d{1,3}([,.' \xa0\u202f]\d{3})+|(\d+)[.,]0+")
# A spreadsheet's date, shown as its count of days: 1927 to 2064.
_SERIAL_DATE = re.compile(r"[1-5][0-9]{4}(?:\.[0-9]+)?")
_EXPONENT = re.compile(r"(\d)[.,](\d+)E\+(\d\d?)", re.IGNORECASE)
_PUBMED_ADDRESS = r"(?:pubmed\.ncbi\.nlm\.nih\.gov/|nih\.gov/pubmed/(?:\?term=)?)"
# Cochrane writes "PUBMED 123", Ovid "123 [address]" and EBSCO ="123".
_WRITTEN_PMID = re.compile(
    rf"""(?:(?:pmid|pubmed|medline|nlm)\W{{0,3}}|\S*{_PUBMED_ADDRESS}|="|')?
    0*([1-9]\d{{0,8}})(?:["/]?|[;,]?\ .*|;.*)""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_NOTED_PMID = re.compile(r"^PMID: ?([1-9]\d{0,8})\b", re.ASCII | re.MULTILINE)
_VOLUME_AND_PAGES = re.compile(
    r"\.\s+(?:Vol\.|Conference:|\((?:pp|no pagination)|\(?\d).*| \((?:19|20)\d\d\).*"
)
_DATABASE = re.compile(r"(?i)med|ppr|pmc|pubmed|medline|embase|scopus|crossref|wos|cinahl")
# Journals and indexing methods repeat.
_is_missing = lru_cache(maxsize=4096)(is_placeholder)


def as_cell(value: object) -> str:
    """Any value of JSON or Parquet, as a table would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "; ".join(value)
    if isinstance(value, dict | list):
        return orjson.dumps(value, default=_as_json).decode()
    return "" if value is None or value != value else str(value)


def _as_json(value: object) -> object:
    return orjson.Fragment(str(value)) if isinstance(value, Decimal) else str(value)


def as_text(value: object, role: str) -> str:
    """On one line, and empty for a placeholder. Raises ``ValueError`` for what is not text."""
    if not isinstance(value, str):
        value = _nested_text(value, role, 0)
    elif value.startswith(('{"', '[{"')) and role == "abstract":
        with suppress(ValueError):
            value = _nested_text(orjson.loads(value) if len(value) < MAX_VALUES else value, role, 0)
    return "" if len(value) < 30 and _is_missing(value) else one_line(value)


def _nested_text(value: object, role: str, depth: int) -> str:
    if not isinstance(value, dict | list | bool | bytes):
        return as_cell(value)
    if isinstance(value, list) and depth < 5:
        parts = value[:1] if role == "journal" else value
        return " ".join(_nested_text(part, role, depth + 1) for part in parts)
    if isinstance(value, dict) and depth < 5:
        if all(map(_is_positions, value.values())):
            # OpenAlex gives each word of an abstract with its positions.
            words = sorted((at, word) for word, places in value.items() for at in places or ())
            return " ".join(word for _, word in words)
        for key in _TEXT_KEYS:
            if key in value:
                return _nested_text(value[key], role, depth + 1)
        if role == "abstract":
            return _nested_text(list(value.values()), role, depth + 1)
    raise ValueError(f"its {role} is not text")


def _is_positions(value: object) -> bool:
    return value is None or (isinstance(value, list) and all(type(at) is int for at in value))


def as_year(value: object) -> int | None:
    if type(value) is int and 1500 <= value < 2200:
        return value
    text = _whole(as_cell(value).strip())
    if _SERIAL_DATE.fullmatch(text):
        return (date(1899, 12, 30) + timedelta(int(text[:5]))).year
    return first_year(text)


def journal_in_source(source: str) -> str:
    """A "source" may go on to the volume and pages, or name a database and not a journal."""
    return "" if _DATABASE.fullmatch(source) else _VOLUME_AND_PAGES.sub("", source[:1000])


def as_id(value: object) -> str:
    """As written, but for the ``.0`` that pandas adds to every number in a column with a gap."""
    if isinstance(value, str) and value.isascii() and value.isdigit():
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = as_text(value, "id")
    return text[:-2] if re.fullmatch(r"\d{5,}\.0", text) else text


def as_pmid(value: object) -> str | None:
    """The number in a cell that is meant for a PMID, however it is dressed."""
    if could_be_pmid(text := as_id(value)):
        return text
    text = unicodedata.normalize("NFKC", text[:500])
    if found := _EXPONENT.fullmatch(text):
        if len(found[2]) != int(found[3]):
            raise ValueError(f"a spreadsheet has rounded its id to {text}")
        return found[1] + found[2]
    found = _WRITTEN_PMID.fullmatch(_whole(text))
    return found[1] if found else None


def mentioned_pmid(value: object, role: str) -> str | None:
    """A note may speak of another article, so there a PMID must open its line."""
    if role != "note":
        return named_pmid(as_cell(value))
    found = _NOTED_PMID.search(as_cell(value))
    return found[1] if found else None


def _whole(text: str) -> str:
    """A whole number as a spreadsheet may show it, such as 1,234 or 1234.0, as plain digits."""
    found = None if text.isdigit() else _SPREADSHEET_NUMBER.fullmatch(text)
    return (found[2] or re.sub(r"\D", "", text)) if found else text


def as_headings(value: object) -> list[str]:
    """One of no known shape is kept as text, to be counted as unknown where headings matter."""
    if isinstance(value, str):
        value = [] if len(value) < 30 and _is_missing(value) else _split(value.strip())
    listed: list[Any] = value if isinstance(value, list) else [value]
    try:
        return list(filter(None, map(str.strip, listed)))
    except TypeError:
        return list(filter(None, map(_heading, listed)))


def _heading(value: object) -> str:
    if isinstance(value, dict) and (name := _first(value, _HEADING_KEYS)):
        return _marked(as_cell(name).strip(), value)
    return as_id(value) if isinstance(value, float) else as_cell(value).strip()


def _first(value: dict[str, Any], keys: Iterable[str]) -> Any:
    return next(filter(None, map(value.get, keys)), None)


def _marked(name: str, heading: dict[str, Any]) -> str:
    """As MEDLINE text has it. OpenAlex gives each pair an object, whose star is the pair's."""
    if qualifier := _first(heading, _QUALIFIER_KEYS):
        return f"{name}/{_star(heading)}{qualifier}"
    listed = _first(heading, _QUALIFIER_LISTS)
    listed = listed.get("meshQualifier") if isinstance(listed, dict) else listed
    qualifiers = [
        f"{_star(one)}{_first(one, (*_QUALIFIER_KEYS, 'ui', 'name'))}"
        if isinstance(one, dict)
        else str(one)
        for one in (listed if isinstance(listed, list) else ())
    ]
    return "/".join([_star(heading) + name, *qualifiers])


def _star(value: dict[str, Any]) -> str:
    return "*" if _first(value, _STAR_KEYS) in (True, "Y", "True", "true") else ""


def _split(cell: str) -> Any:
    """Names hold commas and slashes, so parting names at those is left to a vocabulary."""
    if len(cell) > MAX_VALUES:
        raise ValueError(f"its headings take more than {MAX_VALUES:,} characters")
    if "descriptor_ui" in cell:
        # JSON's objects or Python's, in a list or parted by "|".
        objects = (_PRINTED_KEY.findall(one) for one in cell.split("}") if "descriptor_ui" in one)
        found = [
            {k: v for k, v in one if k in _PRINTED and v not in ("None", "null")} for one in objects
        ]
        is_plain = all(re.fullmatch(ID_PATTERN, one.get("descriptor_ui", "")) for one in found)
        has_one_each = len(found) == cell.count("descriptor_ui")
        return found if is_plain and has_one_each else re.findall(ID_PATTERN, cell)
    if cell.startswith("["):
        with suppress(ValueError):
            return orjson.loads(cell)
        if quoted := re.findall(r"""'([^']*)'|"([^"]*)["]""", cell):
            return ["".join(parts) for parts in quoted]
    if re.fullmatch(rf"(?:(?:{ID_PATTERN}|<?https?://[^\s,;|<>]++>?)(?:[\s,]++|$))++", cell):
        return re.findall(r"[^\s,<>]+", cell)
    return re.split(r"[;|\r\n]", cell)
