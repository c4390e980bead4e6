"""Excel and OpenDocument workbooks: every sheet that has a title or abstract column."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice

from python_calamine import CalamineWorkbook

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.column_notices import no_text_column
from tasks.corpus.formats.own_output import join_continued
from tasks.corpus.formats.table import HEADER_WITHIN_ROWS, header_score, read_rows
from tasks.io.streams import Content, unpacking

_MAX_CELLS = 30_000_000
_MAX_UNPACKED_BYTES = 1 << 29
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\b[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>"""
)


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    file = io.BytesIO(content.stream.read())
    with unpacking(content.name):
        _check_extent(file, content.name)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
    found = False
    names: list[str] = []
    for title in workbook.sheet_names:
        with unpacking(content.name):
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
        join_continued(rows)
        first = list(islice(filter(any, rows), HEADER_WITHIN_ROWS))
        if any(header_score(cells, options.columns) for cells in first):
            found = True
            placed = ((f"sheet {title!r}, row {at}", row) for at, row in enumerate(rows, 1))
            yield from read_rows(placed, content.name, options)
        elif first:
            names += max(first[:5], key=lambda cells: sum(map(bool, cells)))
            options.on_notice(
                f"{content.name}: left out the sheet {title!r}, which has no title or abstract "
                "column."
            )
    if not found:
        raise no_text_column(content.name, names, options)


def _check_extent(file: io.BytesIO, name: str) -> None:
    """calamine allocates a sheet's whole rectangle, which one stray cell can make vast."""
    if not zipfile.is_zipfile(file):
        return
    archive = zipfile.ZipFile(file)
    if "word/document.xml" in archive.namelist():
        raise InputError(f"{name} is a Word document; export the citations as RIS or CSV.")
    if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than {_MAX_UNPACKED_BYTES:,} bytes; save it as CSV."
        )
    for member in (member for member in archive.namelist() if member.endswith(".xml")):
        height, letters = 0, set()
        for cell in _FILLED_CELL.finditer(archive.read(member)):
            height = max(height, int(cell[2]))
            letters.add(cell[1])
        widths = (sum((code - 64) * 26**at for at, code in enumerate(one[::-1])) for one in letters)
        if height * max(widths, default=0) > _MAX_CELLS:
            raise InputError(
                f"{name} has a sheet that spans more than {_MAX_CELLS:,} cells; delete its stray "
                "cells, or save it as CSV."
            )


def _shown(cell: object) -> str:
    """A workbook holds a PMID or a year as a fraction."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
