"""CSV for spreadsheets: each citation's own columns, then its headings."""

import codecs
import csv
import re
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import BinaryIO

import orjson

from pipeline.output.fields import ADDED_COLUMNS, as_columns, column_keys
from pipeline.suggestion import Suggestion
from tasks.base.citation import Citation

SEPARATOR = "; "

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


def write(suggestions: Iterable[Suggestion], stream: BinaryIO) -> None:
    """Any record may bring a new column, so rows wait on disk until the header is known."""
    columns: dict[tuple[str, int], tuple[int, str]] = {}
    with TemporaryFile() as waiting:
        for suggestion in suggestions:
            cells = as_columns(suggestion.citation)
            keys = column_keys(tuple(name for name, _ in cells))
            own = [
                (columns.setdefault(key, (len(columns), name))[0], text)
                for key, (name, text) in zip(keys, cells, strict=True)
            ]
            waiting.write(orjson.dumps([own, _added(suggestion)], option=orjson.OPT_APPEND_NEWLINE))
        names = [name for _, name in columns.values()] or list(dict(as_columns(Citation())))
        # Excel takes a file for UTF-8 only when it has the byte order mark.
        rows = csv.writer(codecs.getwriter("utf-8-sig")(stream))
        rows.writerow(map(_as_text, [*names, *ADDED_COLUMNS]))
        waiting.seek(0)
        for own, added in map(orjson.loads, waiting):
            row = [""] * len(names)
            for place, text in own:
                row[place] = text
            rows.writerow(map(_as_text, row + added))


def _added(suggestion: Suggestion) -> list[str]:
    return [
        SEPARATOR.join(heading.name for heading in suggestion.headings),
        SEPARATOR.join(heading.ui for heading in suggestion.headings),
        SEPARATOR.join(f"{heading.score:.4f}" for heading in suggestion.headings),
    ]


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
