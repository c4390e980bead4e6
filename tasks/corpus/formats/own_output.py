"""How meshline marks its predictions in RIS, MEDLINE text and tables, and finds them again."""

import re
import zlib
from collections.abc import Collection, Iterable, Sequence

from tasks.corpus.entries import RisTags, one_line
from tasks.corpus.formats.ris_tags import Field

KEYWORD = "meshline: {} [{}]"
"""A name and PubMed's tag for its field. Both ends are marked, since programs join keywords."""
MARKED_KEYWORD = re.compile(
    r"meshline: ((?:(?!meshline: )[^\r\n;])+?) \[(mh|pt|nm)\]", re.IGNORECASE
)
REVIEWED_KEYWORD = "meshline: reviewed"
REVIEWED_MARK = re.compile(r"meshline: ?reviewed\b", re.IGNORECASE)

PREDICTED_NOTE = "Predicted by meshline, not assigned by NLM: "
"""Opens a ``GN`` field, which goes on to list the tags that hold predictions."""
REVIEWED_NOTE = "Reviewed in meshline, not assigned by NLM: "
"""Takes its place once a person has gone over them."""
ORIGINAL_NOTE = "Original {}: {}"
"""A ``GN`` field that keeps a field of the input whose tag now holds meshline's value."""
LOCAL_ID = "local: "
"""Opens the ``OID`` field that holds an id that is not a PMID."""

# The columns that CSV and Excel output add, each with the parts of which a model must give one.
ADDED_COLUMNS = {
    f"meshline_{name}": tuple(parts.split())
    for names, parts in {
        "headings ids scores": "",
        "mesh_terms": "major subheadings",
        "major_ids": "major",
        "subheading_ids subheading_scores": "subheadings",
        "publication_types publication_type_ids publication_type_scores": "publication_types",
        "substances substance_ids substance_scores": "substances",
        "checksums reviewed": "",
    }.items()
    for name in names.split()
}
CHECKSUMS, REVIEWED = "meshline_checksums", "meshline_reviewed"
NAME_COLUMNS = tuple(
    f"meshline_{name}" for name in ("headings", "mesh_terms", "publication_types", "substances")
)
"""Those that people edit. Their checksums tell which they did."""
CONTINUED = " (continued)"
"""Ends the name of a workbook's column that holds the rest of the column to its left."""

_KEYWORD_AND_SEPARATOR = re.compile(
    rf"(?:{MARKED_KEYWORD.pattern}|{REVIEWED_MARK.pattern})[\s;,|]*", re.IGNORECASE
)
_KEYWORD_OR_COMMA = re.compile(rf"{MARKED_KEYWORD.pattern}|,", re.IGNORECASE)
_NOTE = re.compile(r"(?i)(predicted|reviewed)\s+(?:by|in)\s+meshline, not assigned by NLM:(.*)")
_ORIGINAL = re.compile(ORIGINAL_NOTE.format("([A-Z]{2,4})", "(.*)"))


class MedlineTags(RisTags):
    """The RIS tags of a record that came as MEDLINE text."""

    def __init__(self, tags: Iterable[Field], medline: Sequence[Field]) -> None:
        super().__init__(tags)
        self.medline = medline
        """The same record under its own tags."""


def added_columns(parts: Collection[str]) -> list[str]:
    return [name for name, needs in ADDED_COLUMNS.items() if not needs or {*needs} & {*parts}]


def added_column(name: str) -> str | None:
    """The one of ``ADDED_COLUMNS`` that this is, in any letter case and with any word marks."""
    if name[:9].lstrip()[:1] not in ("m", "M"):
        return None
    plain = re.sub(r"[ .-]", "_", name.strip().lower())
    return plain if plain in ADDED_COLUMNS else None


def checksum_of(column: str, items: Iterable[str]) -> str:
    """With a mark before it, so that no spreadsheet takes it for a number."""
    return f"#{zlib.crc32(';'.join([column, *items]).encode()) >> 8:06x}"


def own_keywords(keywords: str) -> str:
    """One keyword, or a list with any separator, less those that meshline added."""
    rest, removed = _KEYWORD_AND_SEPARATOR.subn("", keywords)
    return rest.rstrip(" \t\r\n;,|") if removed else keywords


def parted_at_commas(keywords: str) -> str:
    """With a semicolon for each comma, but for those within a name that meshline marked."""
    return _KEYWORD_OR_COMMA.sub(lambda found: ";" if found[0] == "," else found[0], keywords)


def predicted_tags(fields: Iterable[Field]) -> list[str]:
    """The tags of a MEDLINE record that hold meshline's predictions; none if it is not ours."""
    for tag, value in fields:
        if tag == "GN" and (note := _NOTE.match(value)):
            return re.findall(r"[A-Z]+", note[2])
    return []


def says_reviewed(fields: Iterable[Field]) -> bool:
    """Whether meshline's note in a MEDLINE record says so."""
    notes = (_NOTE.match(value) for tag, value in fields if tag == "GN")
    return any(note and note[1].lower() == "reviewed" for note in notes)


def original_fields(fields: list[Field]) -> list[Field]:
    """A MEDLINE record as it was before meshline wrote its predictions into it."""
    if not (predicted := predicted_tags(fields)):
        return fields
    original = []
    for tag, value in fields:
        if tag == "GN" and (found := _ORIGINAL.fullmatch(one_line(value))):
            original.append((found[1], found[2]))
        elif tag not in (*predicted, "OWN") and not _NOTE.match(value):
            original.append((tag, value))
    return original


def local_id(fields: Iterable[Field]) -> str | None:
    ids = (value for tag, value in fields if tag == "OID" and value.startswith(LOCAL_ID))
    return one_line(next(ids, "").removeprefix(LOCAL_ID)) or None


def join_continued(rows: list[list[str]]) -> None:
    """Makes one cell again of each that was too long for Excel. The first row is the header."""
    names = list(rows[0]) if rows else []
    for at in reversed(range(1, len(names))):
        if names[at] == names[at - 1].removesuffix(CONTINUED) + CONTINUED:
            del rows[0][at]
            for row in rows[1:]:
                row[at - 1 : at + 1] = [row[at - 1] + row[at]]
