"""CSV and TSV, cut into rows and cells."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from tasks.base.errors import InputError
from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Entry, ReadOptions, Unreadable, lines_of
from tasks.corpus.formats.cells import MAX_VALUES
from tasks.corpus.formats.column_names import Chosen
from tasks.corpus.formats.table import (
    HEADER_WITHIN_ROWS,
    Cells,
    header_score,
    is_filled,
    is_header,
    read_rows,
)
from tasks.io.streams import Content

_DELIMITERS = "\t,;|"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_MOST_LINES_IN_A_ROW = 100_000


class _Span(NamedTuple):
    """The lines that make one row if quotation marks enclose cells."""

    start: int
    lines: list[str]
    cells: list[str] | None
    """None if its quotation marks cannot be read that way."""
    ends_open: bool = False
    """Whether the file ends inside the quotation, or the limit on a row's size does."""

    @property
    def place(self) -> str:
        return f"line {self.start}"

    def tab_separated(self) -> list[Cells]:
        """A row for each line, with quotation marks as text."""
        numbered = enumerate(self.lines, self.start)
        return [(f"line {at}", line.rstrip("\r\n").split("\t")) for at, line in numbered]


def delimiter_of(content: Content, chosen: Chosen = ()) -> str | None:
    """The one that shows the best header. Counting would be misled by the commas of prose."""
    first = content.opening.splitlines()[:HEADER_WITHIN_ROWS]
    lines = [line[:20_000] for line in first if is_filled([line])]

    def score(delimiter: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in lines]
        # A lone "Abstract" further down is a heading in prose.
        headers = [row for at, row in enumerate(rows) if len(row) > 1 or not at]
        return max(((header_score(row, chosen), len(row)) for row in headers), default=(0, 0))

    best = max(_DELIMITERS, key=score)
    if not score(best)[0]:
        return None
    quoted = any(map(_QUOTED_CELL.fullmatch, lines))
    # One column has no delimiter to find, and a typed list of titles leaves its commas bare.
    return "," if score(best)[1] == 1 and quoted else best


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    first_line = content.opening.partition("\n")[0]
    delimiter = delimiter_of(content, options.columns) or max(_DELIMITERS, key=first_line.count)
    with content.text(newline="") as text:
        spans = _Spans(lines_of(text, content.name), delimiter, content.name)
        rows = _tsv_rows(spans, options.columns) if delimiter == "\t" else _csv_rows(spans)
        yield from read_rows(rows, content.name, options)


class _Spans:
    """The rows of a file. The lines that a broken one swallowed can be given back."""

    def __init__(self, lines: Iterator[tuple[int, str]], delimiter: str, name: str) -> None:
        self.delimiter, self.name, self._lines = delimiter, name, lines
        self._again: list[tuple[int, str]] = []
        self._may_reread = 4 * MAX_RECORD_CHARACTERS
        self._taken: list[str] = []
        self._start = self._size = 0
        self._ends_open = False

    def __iter__(self) -> Iterator[_Span]:
        csv.field_size_limit(2 * MAX_RECORD_CHARACTERS)
        lines = iter(self._next_line, None)
        while True:
            reader = csv.reader(lines, delimiter=self.delimiter, strict=True, skipinitialspace=True)
            try:
                for cells in reader:
                    yield self._span(cells)
                return
            except csv.Error:
                yield self._span(None)
                lines = iter(self._next_line, None)

    def _span(self, cells: list[str] | None) -> _Span:
        span = _Span(self._start, self._taken, cells, self._ends_open)
        self._taken, self._size, self._ends_open = [], 0, False
        return span

    def _next_line(self) -> str | None:
        is_full = self._size > MAX_RECORD_CHARACTERS or len(self._taken) >= _MOST_LINES_IN_A_ROW
        found = None if is_full else self._again.pop() if self._again else next(self._lines, None)
        if found is None:
            self._ends_open = True
            return None
        number, line = found
        if len(line) > MAX_VALUES and (
            len(line) > MAX_RECORD_CHARACTERS or line.count(self.delimiter) > MAX_VALUES
        ):
            raise InputError(
                f"{self.name}, line {number}: more than {MAX_RECORD_CHARACTERS:,} characters or "
                f"{MAX_VALUES:,} separators; check that the file holds citations."
            )
        self._start = self._start if self._taken else number
        self._taken.append(line)
        self._size += len(line)
        return line

    def give_back(self, span: _Span) -> Unreadable:
        """Leave out its first line, and have the others read again."""
        self._again += reversed(list(enumerate(span.lines[1:], span.start + 1)))
        self._may_reread -= sum(map(len, span.lines[1:])) + 50 * len(span.lines) - 10_000
        if self._may_reread < 0:
            raise InputError(
                f"{self.name}, {span.place}: too many quotation marks are never closed; export the "
                "file again."
            )
        cause = "a quotation mark is never closed"
        if span.ends_open and len(span.lines) == 1:
            cause += ", so the file may be cut off"
        return Unreadable(span.place, cause, damaged=True)


def _csv_rows(spans: _Spans) -> Iterator[Cells | Unreadable]:
    for span in spans:
        if span.cells is not None:
            yield span.place, span.cells
        elif len(span.lines) > 1 or span.lines[0].count('"') % 2:
            yield spans.give_back(span)
        else:
            yield span.place, next(csv.reader(span.lines, delimiter=spans.delimiter))


def _tsv_rows(spans: _Spans, chosen: Chosen) -> Iterator[Cells | Unreadable]:
    """Spreadsheets quote a TSV's cells, but most other writers leave quotation marks bare."""
    width, has_bare_quotes = 0, False
    for span in spans:
        if span.cells is None:
            # Text with no tab from a quotation mark to the file's end is the rest of a cell.
            rest = "".join(span.lines[1:]) if span.ends_open and width > 1 else ""
            if rest.strip() and "\t" not in rest:
                yield spans.give_back(span._replace(lines=span.lines[:1]))
                continue
            rows, has_bare_quotes = span.tab_separated(), True
        elif not _encloses_rows(span, width):
            rows = [(span.place, span.cells)]
        elif has_bare_quotes or len(span.cells) != width:
            rows = span.tab_separated()
        else:
            raise InputError(
                f"{spans.name}, {span.place}: the quotation marks here and on line "
                f"{span.start + len(span.lines) - 1} may enclose one cell or belong to separate "
                "rows; remove them if these are rows, or save the table as CSV."
            )
        for _, cells in rows:
            if is_header(cells, chosen) or (not width and header_score(cells, chosen)):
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
