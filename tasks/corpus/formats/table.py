"""Citations from rows of cells under a header, which need not be the first row."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, Unreadable
from tasks.corpus.formats.columns import names_text, record_of, roles_of

HEADER_WITHIN_ROWS = 30

_LONGEST_NAME = 60
# Markdown's fence around a table, and its rule below the header.
_MARKDOWN = re.compile(r"\s*+(```\w*|:?-{3,}:?)?\s*")


def header_score(cells: Sequence[str]) -> int:
    """How many parts of a citation these cells name; 0 if neither a title nor an abstract."""
    return len(roles_of(tuple(cells))) if names_text(cells) else 0


def read_rows(rows: Iterator[tuple[str, list[str]]], name: str, details: bool) -> Iterator[Entry]:
    """Citations from a table's rows, each given with its place in the file."""
    filled = ((place, cells) for place, cells in rows if is_filled(cells))
    first = list(islice(filled, HEADER_WITHIN_ROWS))
    scores = [header_score(cells) for _, cells in first]
    if not any(scores):
        raise InputError(f"{name} has no column named title or abstract; add a header row.")
    best = scores.index(max(scores))
    start = next((at for at in range(best) if is_header(first[at][1])), best)
    names = tuple(map(str.strip, first[start][1]))
    for place, cells in chain(first[start + 1 :], filled):
        if (stripped := tuple(map(str.strip, cells))) == names or is_header(cells):
            names = stripped
        elif any(stripped[len(names) :]):
            yield Unreadable(place, f"it has {len(cells)} cells for {len(names)} columns")
        else:
            yield record_of(names, cells + [""] * (len(names) - len(cells)), place, details)


def is_filled(cells: Sequence[str]) -> bool:
    return not all(map(_MARKDOWN.fullmatch, cells))


def is_header(cells: Sequence[str]) -> bool:
    """Whether it is surely no citation. Files that were joined each bring their own columns."""
    if any(len(cell) > _LONGEST_NAME or cell.isdecimal() for cell in cells):
        return False
    roles = roles_of(tuple(cells))
    return "title" in roles and len(roles) > 1
