"""What a reader finds in a file, and the tidying that all formats share."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, NamedTuple
from urllib.parse import unquote

from tasks.base.citation import Citation
from tasks.base.errors import InputError

MAX_LINE_CHARACTERS = 1 << 24
MAX_RECORD_CHARACTERS = 1 << 23
"""Room for a paper with 15,000 authors and their addresses."""
MAX_BLANK_LINES = 100_000
"""Besides four for each line that is not blank."""

_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|2[01]\d\d)(?:\d{4})?(?!\d)")
_BARE_DOI = re.compile(r"10\.[0-9]+/[!-~]{0,200}[0-9A-Za-z]")
_DOI = re.compile(r"(?<![\d.])10\.\d+(?:\.\d+)*/\S+")


class ReadOptions(NamedTuple):
    """What a caller asks of every reader."""

    details: bool = False
    """Whether each citation's ``fields`` are wanted. Leaving them out saves some readers time."""
    columns: tuple[tuple[str, str], ...] = ()
    """Parts of a citation, such as ``title``, each with the column that the user named for it."""
    on_notice: Callable[[str], None] = lambda notice: None
    """Is told how a file was understood, such as which columns were used."""
    parts: bool = False
    """Whether keywords, subheadings, stars, publication types and substances are wanted."""


class Record(NamedTuple):
    citation: Citation
    """Its ``mesh`` and the rest of its record are as the file gave them: ids or names."""
    version: int = 1
    names: Sequence[str] = ()
    """Each heading's name, where the file gave ids and names."""
    other_abstract: bool = False
    """Whether the article has no abstract of its own, and someone else's stands in."""
    has_ids: bool = False
    """Whether the reader knows that the other parts are ids, and agree with ``mesh``."""


class RisTags(list[tuple[str, str]]):
    """``fields`` that are a whole RIS record. Tables' column names can look alike but differ.

    A field for which RIS has no tag goes by a longer name.
    """


class Deletion(NamedTuple):
    id: str


class Unreadable(NamedTuple):
    place: str
    cause: str
    damaged: bool = False
    """Whether the file is broken or cut off here, so that more than this record may be lost."""

    def describe(self, file_name: str) -> str:
        return f"{file_name}, {self.place}: {self.cause}"


Entry = Record | Deletion | Unreadable


def one_line(text: str) -> str:
    """Trimmed, with each line break or tab and the blanks around it as one space."""
    if "\n" in text or "\r" in text or "\t" in text:
        lines = text.replace("\r", "\n").replace("\t", "\n").split("\n")
        return " ".join(filter(None, map(str.strip, lines)))
    return text.strip()


def first_year(date: str) -> int | None:
    found = _YEAR.search(date)
    return int(found[1]) if found else None


def bare_doi(text: str) -> str | None:
    """The first DOI in a field, without the address, label or punctuation around it."""
    if _BARE_DOI.fullmatch(text):
        return text
    text = text[:1000]
    found = _DOI.search(unquote(text) if "doi.org" in text else text)
    if not found:
        return None
    doi = found[0].rstrip(".,;\"'")
    # Some DOIs hold brackets, but only in pairs.
    for left, right in ("()", "[]", "{}", "<>"):
        if doi.count(right) > doi.count(left):
            doi = doi.removesuffix(right)
    return doi


def indexing_method(given: str | None) -> str:
    method = (given or "").lower()
    return method if method in ("automated", "curated") else "manual"


def lines_of(text: IO[str], name: str, first: int = 1) -> Iterator[tuple[int, str]]:
    """Numbered lines, less the byte order marks that joining files leaves at their starts."""
    spare = MAX_BLANK_LINES
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), first):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters; check "
                "that the file holds citations."
            )
        spare += -1 if line.isspace() else 4
        if spare < 0:
            raise InputError(
                f"{name}, line {number}: more than {MAX_BLANK_LINES:,} blank lines; remove them, "
                "or check that the file holds citations."
            )
        yield number, line.removeprefix("\ufeff")
