"""CSV for spreadsheets."""

import codecs
import csv
import re
from collections.abc import Collection, Iterable
from itertools import chain
from typing import BinaryIO

from pipeline.output.rows import spooled_rows
from pipeline.suggestion import Suggestion

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    with spooled_rows(suggestions, parts) as rows:
        write_rows(chain([rows.header], rows), stream)


def write_rows(rows: Iterable[Iterable[str]], stream: BinaryIO) -> None:
    # Excel takes a file for UTF-8 only when it has the byte order mark.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream))
    writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
