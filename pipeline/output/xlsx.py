"""An Excel workbook with the columns of CSV output, in which every cell is text."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from pipeline.output.rows import Rows, spooled_rows
from pipeline.suggestion import Suggestion
from tasks.base.errors import InputError
from tasks.corpus.formats.own_output import CONTINUED

# Excel's limits. It counts a cell's length in UTF-16 units.
SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767

_WIDEST = 60
# A fixed date, so that the same input gives the same bytes.
_CREATED = datetime(1980, 1, 1)


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    """A cell that is too long goes on in the next column, and a full sheet on the next sheet."""
    with spooled_rows(suggestions, parts) as rows, TemporaryDirectory() as folder:
        widths, spans = _measure(rows)
        header = [
            name + CONTINUED * bool(at)
            for name, span in zip(rows.header, spans, strict=True)
            for at in range(span)
        ]
        if len(header) > SHEET_COLUMNS or any(len(_pieces(name)) > 1 for name in header):
            raise InputError(
                f"Excel holds {SHEET_COLUMNS:,} columns with names of up to {CELL_LENGTH:,} "
                "characters, which is too few for these citations; write CSV instead."
            )
        widths = [width for width, span in zip(widths, spans, strict=True) for _ in range(span)]
        book = Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"created": _CREATED})
        sheet, number = _add_sheet(book, header, widths), 0
        for row in rows:
            if (number := number + 1) == SHEET_ROWS:
                sheet, number = _add_sheet(book, header, widths), 1
            for place, text in enumerate(row if len(row) == len(header) else _spread(row, spans)):
                if text:
                    sheet.write_string(number, place, text)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _measure(rows: Rows) -> tuple[list[int], list[int]]:
    """Each column's width in characters, and how many of Excel's columns it takes."""
    longest, spans = list(map(len, rows.header)), [1] * len(rows.header)
    for row in rows:
        lengths = list(map(len, row))
        longest = list(map(max, longest, lengths))
        if max(lengths) > CELL_LENGTH // 2:
            spans = list(map(max, spans, (len(_pieces(text)) for text in row)))
    return [min(max(length + 2, 8), _WIDEST) for length in longest], spans


def _pieces(text: str) -> list[str]:
    """Cut to fit cells, never within a character."""
    pieces, start = [], 0
    while start < len(text):
        units = text[start : start + CELL_LENGTH].encode("utf-16-le")[: 2 * CELL_LENGTH]
        pieces.append(units.decode("utf-16-le", "ignore"))
        start += len(pieces[-1])
    return pieces


def _spread(row: Sequence[str], spans: Sequence[int]) -> list[str]:
    padded = ((_pieces(text) + [""] * span)[:span] for text, span in zip(row, spans, strict=True))
    return [piece for pieces in padded for piece in pieces]


def _add_sheet(book: Any, header: Sequence[str], widths: Sequence[int]) -> Any:
    count = len(book.worksheets())
    sheet = book.add_worksheet(f"Citations {count + 1}" if count else "Citations")
    # With this number format a cell stays text even after it is edited.
    text, bold = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))
    for place, (name, width) in enumerate(zip(header, widths, strict=True)):
        sheet.set_column(place, place, width, text)
        sheet.write_string(0, place, name, bold)
    sheet.freeze_panes(1, 0)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return sheet
