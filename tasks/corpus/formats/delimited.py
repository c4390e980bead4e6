"""CSV and TSV, cut into rows and cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tasks.base.errors import InputError
from tasks.corpus.entries import MAX_LINE_CHARACTERS, Entry, ReadOptions, lines_of
from tasks.corpus.formats.table import (
    HEADER_WITHIN_ROWS,
    header_score,
    is_filled,
    is_header,
    read_rows,
)
from tasks.io.streams import Content

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

_Row = tuple[str, list[str]]


class _Span(NamedTuple):
    """The lines that make one row if quotation marks enclose cells."""

    start: int
    lines: list[str]
    cells: list[str] | None
    """None if its quotation marks cannot be read that way."""
    ends_open: bool = False
    """Whether the file ends inside the quotation."""

    @property
    def place(self) -> str:
        return f"line {self.start}"

    def tab_separated(self) -> list[_Row]:
        """A row for each line, with quotation marks as text."""
        numbered = enumerate(self.lines, self.start)
        return [(f"line {at}", line.rstrip("\r\n").split("\t")) for at, line in numbered]


def delimiter_of(content: Content) -> str | None:
    """The one that shows the best header. Counting would be misled by the commas of prose."""
    first = content.opening.splitlines()[:HEADER_WITHIN_ROWS]
    lines = [line[:20_000] for line in first if is_filled([line])]

    def score(delimiter: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in lines]
        # A lone "Abstract" further down is a heading in prose.
        headers = [row for at, row in enumerate(rows) if len(row) > 1 or not at]
        return max(((header_score(row), len(row)) for row in headers), default=(0, 0))

    best = max("\t,;|", key=score)
    if not score(best)[0]:
        return None
    quoted = any(map(_QUOTED_CELL.fullmatch, lines))
    # One column has no delimiter to find, and a typed list of titles leaves its commas bare.
    return "," if score(best)[1] == 1 and quoted else best


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    delimiter = delimiter_of(content) or ","
    rows = _tsv_rows(content) if delimiter == "\t" else _csv_rows(content, delimiter)
    yield from read_rows(rows, content.name, options.details)


def _spans(content: Content, delimiter: str) -> Iterator[_Span]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    taken: list[str] = []
    ended = False

    def remembered(lines: Iterable[tuple[int, str]]) -> Iterator[str]:
        nonlocal ended
        for _, line in lines:
            taken.append(line)
            yield line
        ended = True

    with content.text(newline="") as text:
        lines = remembered(lines_of(text, content.name))
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
        while True:
            start, taken = reader.line_num + 1, []
            try:
                yield _Span(start, taken, next(reader))
            except StopIteration:
                return
            except csv.Error:
                yield _Span(start, taken, None, ended)


def _csv_rows(content: Content, delimiter: str) -> Iterator[_Row]:
    for span in _spans(content, delimiter):
        if span.cells is not None:
            yield span.place, span.cells
        elif len(span.lines) > 1 or span.lines[0].count('"') % 2:
            raise _never_closed(content.name, span)
        else:
            yield span.place, next(csv.reader(span.lines, delimiter=delimiter))


def _tsv_rows(content: Content) -> Iterator[_Row]:
    """Spreadsheets quote a TSV's cells, but most other writers leave quotation marks bare."""
    width, has_bare_quotes = 0, False
    for span in _spans(content, "\t"):
        if span.cells is None:
            # Text with no tab from a quotation mark to the file's end is the rest of a cell.
            rest = "".join(span.lines[1:]) if span.ends_open and width > 1 else ""
            if rest.strip() and "\t" not in rest:
                raise _never_closed(content.name, span)
            rows, has_bare_quotes = span.tab_separated(), True
        elif not _encloses_rows(span, width):
            rows = [(span.place, span.cells)]
        elif has_bare_quotes or len(span.cells) != width:
            rows = span.tab_separated()
        else:
            raise InputError(
                f"{content.name}, {span.place}: the quotation marks here and on line "
                f"{span.start + len(span.lines) - 1} may enclose one cell or belong to separate "
                "rows; remove them if these are rows, or save the table as CSV."
            )
        for _, cells in rows:
            if is_header(cells) or (not width and header_score(cells)):
                width = len(cells)
        yield from rows


def _encloses_rows(span: _Span, width: int) -> bool:
    """Whether its quotation marks enclose tabs, and each of its lines would pass for a row."""
    # A mark inside a quoted cell was doubled, which only a writer that quotes would do.
    if not any("\t" in cell and '"' not in cell for cell in span.cells or ()):
        return False
    rows = [cells for _, cells in span.tab_separated() if is_filled(cells)]
    # Some writers leave off the empty cells that end a row, and then its id must tell.
    numbered = len(rows) > 1 and all(1 < len(row) <= width and row[0].isdecimal() for row in rows)
    return numbered or all(len(row) == width for row in rows)


def _never_closed(name: str, span: _Span) -> InputError:
    return InputError(
        f"{name}, {span.place}: a quotation mark is never closed; correct it, or export the file "
        "again if it was cut off."
    )
