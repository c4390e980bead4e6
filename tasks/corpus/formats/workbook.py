"""Excel and OpenDocument workbooks: every sheet that has a title or abstract column."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice

from python_calamine import CalamineWorkbook

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.table import HEADER_WITHIN_ROWS, header_score, read_rows
from tasks.io.streams import Content, unpacking

_MAX_CELLS = 30_000_000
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
    for title in workbook.sheet_names:
        with unpacking(content.name):
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
        if any(map(header_score, islice(filter(any, rows), HEADER_WITHIN_ROWS))):
            found = True
            placed = ((f"sheet {title!r}, row {at}", row) for at, row in enumerate(rows, 1))
            yield from read_rows(placed, content.name, options.details)
    if not found:
        raise InputError(
            f"{content.name} has no sheet with a column named title or abstract; add a header row."
        )


def _check_extent(file: io.BytesIO, name: str) -> None:
    """calamine allocates a sheet's whole rectangle, which one stray cell can make vast."""
    if not zipfile.is_zipfile(file):
        return
    archive = zipfile.ZipFile(file)
    if "word/document.xml" in archive.namelist():
        raise InputError(f"{name} is a Word document; export the citations as RIS or CSV.")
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
