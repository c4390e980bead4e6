"""Records of tagged lines, the layout that RIS, MEDLINE text and many exports share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tasks.base.errors import InputError
from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Unreadable, lines_of
from tasks.io.streams import Content

MAX_RECORD_LINES = 500_000

# Lines that surely start a record, for telling that files of two formats were joined.
_FIRST_LINES = {
    "PMID- ": "MEDLINE text",
    "TY  - ": "RIS",
    "FN Clarivate": "Web of Science text",
    "%0 Journal Article": "EndNote text",
    "RT Journal Article": "RefWorks text",
    "VN  - Ovid Technologies": "Ovid text",
    "@article{": "BibTeX",
    "@ARTICLE{": "BibTeX",
}
_FIRST_LINE_STARTS = tuple(_FIRST_LINES)


class Layout(NamedTuple):
    name: str
    tagged_line: re.Pattern[str]
    """Matches a line up to its value. The first group that takes part is the tag."""
    opener: str
    """The tag that usually starts a record."""
    titles: tuple[str, ...]
    closer: str | None = None


@dataclass
class TaggedRecord:
    line: int
    lines: list[tuple[str, list[str]]] = field(default_factory=list)
    """Each tag with its lines."""
    tags: set[str] = field(default_factory=set)
    after_gap: bool = False
    """Whether an empty line lies above it."""
    link: str = ""
    """Ovid's line of links, which follows the closing tag."""

    @property
    def place(self) -> str:
        return f"line {self.line}"

    @property
    def fields(self) -> list[tuple[str, str]]:
        return [(tag, "\n".join(lines)) for tag, lines in self.lines]

    def cut_off(self) -> Unreadable:
        cause = "the last record has no ER line, so the file seems to be cut off"
        return Unreadable(self.place, cause, damaged=True)


def tagged_records(content: Content, layout: Layout) -> Iterator[TaggedRecord]:
    with content.text() as text:
        yield from records_in(lines_of(text, content.name), content.name, layout)


def records_in(
    lines: Iterator[tuple[int, str]], name: str, layout: Layout
) -> Iterator[TaggedRecord]:
    """An untagged line continues the field above it, or between records is a database's note.

    A record starts at the opening tag. One that lacks it starts after the closing tag or, in a
    format with none, after an empty line.
    """
    match, closer = layout.tagged_line.match, layout.closer
    record, closed, after_gap, size = None, False, False, 0
    for number, line in _dedented(lines, layout.tagged_line):
        if line.startswith(_FIRST_LINE_STARTS) and (closed or not closer):
            _refuse_other_format(name, number, line, layout)
        if found := match(line):
            tag = found[found.lastindex or 0].strip()
            if record and (closed or _starts_another(record, tag, layout, after_gap)):
                yield record
                record = None
            if not record:
                record, size = TaggedRecord(number, after_gap=after_gap), 0
            record.lines.append((tag, [line[found.end() :].strip()]))
            record.tags.add(tag)
            closed = tag == closer
        elif not record or line.isspace():
            after_gap = True
            continue
        elif line.startswith("Link to the ") and (closed or after_gap):
            record.link += line[:5000]
        elif not closed and (closer or not after_gap or line[0].isspace()):
            record.lines[-1][1].append(line.strip())
        after_gap = False
        size += len(line)
        if size > MAX_RECORD_CHARACTERS or number - record.line > MAX_RECORD_LINES:
            raise InputError(
                f"{name}, {record.place}: a record is longer than "
                f"{MAX_RECORD_CHARACTERS:,} characters or {MAX_RECORD_LINES:,} lines; remove "
                "it, or check that the file holds citations."
            )
    if record:
        yield record


def _refuse_other_format(name: str, number: int, line: str, layout: Layout) -> None:
    other = next(kind for start, kind in _FIRST_LINES.items() if line.startswith(start))
    if other != layout.name:
        first, second = sorted([other, layout.name], reverse=True)
        raise InputError(
            f"{name}, line {number}: {first} and {second} are mixed; give each as a file of its "
            "own."
        )


def _dedented(
    lines: Iterator[tuple[int, str]], tagged_line: re.Pattern[str]
) -> Iterator[tuple[int, str]]:
    """From the first tag on, less its margin, which text pasted from a document may have."""
    for number, line in lines:
        if tagged_line.match(bare := line.lstrip()):
            yield number, bare
            margin = line.removesuffix(bare)
            yield from ((at, rest.removeprefix(margin)) for at, rest in lines) if margin else lines


def _starts_another(record: TaggedRecord, tag: str, layout: Layout, after_gap: bool) -> bool:
    if tag == layout.opener:
        return after_gap or tag in record.tags
    if not after_gap or layout.closer or record.tags.isdisjoint(layout.titles):
        return False
    # An empty line may also lie inside a record, so it takes a second title or start to tell.
    return tag in layout.titles or tag == record.lines[0][0]
