"""Citations from rows of cells under a header, which need not be the first row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from tasks.base.errors import InputError
from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Entry, ReadOptions, Unreadable
from tasks.corpus.formats.column_names import PARTS, Chosen, role_of, roles_of
from tasks.corpus.formats.column_notices import no_text_column
from tasks.corpus.formats.columns import MAX_COLUMNS, Row, read_records

Cells = tuple[str, list[str]]
"""A row's place in the file, and its cells."""

HEADER_WITHIN_ROWS = 30
MAX_EMPTY_ROWS = 1_100_000
"""One after another. A spreadsheet may save its whole million rows."""

_LONGEST_NAME = 100
# Markdown's fence around a table, and its rule below the header.
_MARKDOWN = re.compile(r"\s*+(```\w*|:?-{3,}:?)?\s*")
_NAMES_A_TITLE = re.compile(r"(?i)title|display.?name|\bt[i1]\b")


def header_score(cells: Sequence[str], chosen: Chosen = ()) -> int:
    """How many parts of a citation these cells name; 0 if neither a title nor an abstract."""
    parts = roles_of(tuple(cells[:MAX_COLUMNS]), chosen).keys() & PARTS
    return len(parts) if parts & {"title", "abstract"} else 0


def is_filled(cells: Sequence[str]) -> bool:
    return any(cells) and not all(map(_MARKDOWN.fullmatch, cells))


def is_header(cells: Sequence[str], chosen: Chosen = ()) -> bool:
    """Whether it is surely no citation. Files that were joined each bring their own columns."""
    if max(map(len, cells), default=0) > _LONGEST_NAME or any(map(str.isdecimal, cells)):
        return False
    if not chosen and not _NAMES_A_TITLE.search("\t".join(cells)):
        return False
    return header_score(cells, chosen) > 1 and "title" in roles_of(tuple(cells), chosen)


def read_rows(
    rows: Iterable[Cells | Unreadable], name: str, options: ReadOptions
) -> Iterator[Entry]:
    filled, chosen = _filled(rows, name), options.columns
    first: list[Cells | Unreadable] = []
    opening: list[list[str]] = []
    for row in filled:
        first.append(row)
        opening.append([] if isinstance(row, Unreadable) else row[1])
        if len(first) == HEADER_WITHIN_ROWS or is_header(opening[-1], chosen):
            break
    scores = [header_score(cells, chosen) for cells in opening]
    if not any(scores):
        raise no_text_column(name, max(opening[:5], key=len, default=[]), options)
    start = scores.index(max(scores))
    if (label_at := _first_label(opening)) is not None:
        named = _field_per_row(chain(first[label_at:], filled), name)
    else:
        named = _under_header(opening[start], chain(first[start + 1 :], filled), chosen)
    yield from read_records(named, name, options, is_table=True)


def _filled(rows: Iterable[Cells | Unreadable], name: str) -> Iterator[Cells | Unreadable]:
    empty = 0
    for row in rows:
        if isinstance(row, Unreadable) or is_filled(row[1]):
            empty = 0
            if len(row[1]) > MAX_COLUMNS and not isinstance(row, Unreadable):
                raise InputError(
                    f"{name}, {row[0]}: more than {MAX_COLUMNS:,} cells; check that the file holds "
                    "citations."
                )
            yield row
        elif (empty := empty + 1) > MAX_EMPTY_ROWS:
            raise InputError(f"{name} has more than {MAX_EMPTY_ROWS:,} empty rows; remove them.")


def _under_header(
    header: list[str], rows: Iterable[Cells | Unreadable], chosen: Chosen
) -> Iterator[Row | Unreadable]:
    names, after_damage = tuple(map(str.strip, header)), False
    for row in rows:
        if isinstance(row, Unreadable):
            after_damage = True
            yield row
            continue
        place, cells = row
        width = len(names)
        if is_header(cells, chosen) or (
            cells[0].strip() == names[0] and tuple(map(str.strip, cells)) == names
        ):
            names = tuple(map(str.strip, cells))
        elif any(map(str.strip, cells[width:])) or (after_damage and len(cells) < width):
            # A short row after a broken one is more likely the rest of it than a citation.
            yield Unreadable(place, f"it has {len(cells)} cells for {width} columns")
        else:
            after_damage = False
            yield place, names, (cells + [""] * (width - len(cells)))[:width]


def _first_label(rows: Sequence[list[str]]) -> int | None:
    """Where the fields start, if each row is a label and its value, as Embase can export them."""
    labels = [cells[0].strip() if cells else "" for cells in rows]
    roles = list(map(role_of, labels))
    if "title" not in roles or is_header(rows[start := roles.index("title")]):
        return None
    others = [at for at in range(start + 1, len(rows)) if roles[at] in PARTS and any(rows[at][1:])]
    if not others:
        return None
    # "Abstract" may also be the title of one article in an ordinary table.
    in_capitals = all(label.isupper() for label in labels[start : others[0] + 1])
    return start if in_capitals or len(others) > 1 else None


def _field_per_row(rows: Iterable[Cells | Unreadable], name: str) -> Iterator[Row | Unreadable]:
    """The first row's label starts each record. A list, such as the authors, fills many cells."""
    start, opener, size = "", "", 0
    fields: dict[str, str] = {}
    for row in rows:
        label = "" if isinstance(row, Unreadable) else row[1][0].strip()
        opener = opener or label
        if fields and (label == opener or label in fields):
            yield start, tuple(fields), list(fields.values())
            fields, size = {}, 0
        if isinstance(row, Unreadable):
            yield row
        elif label != "SEARCH QUERY":
            start = start if fields else row[0]
            fields[label] = "; ".join(filter(str.strip, row[1][1:]))
            size += len(label) + len(fields[label])
            if size > MAX_RECORD_CHARACTERS or len(fields) > MAX_COLUMNS:
                raise InputError(
                    f"{name}, {start}: a record of more than {MAX_RECORD_CHARACTERS:,} characters "
                    f"or {MAX_COLUMNS:,} fields; check that the file holds citations."
                )
    if fields:
        yield start, tuple(fields), list(fields.values())
