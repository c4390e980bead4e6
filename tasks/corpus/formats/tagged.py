"""Records of tagged lines, the layout that MEDLINE text and RIS share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tasks.base.errors import InputError
from tasks.corpus.entries import lines_of, one_line
from tasks.io.streams import Content

_OPENERS = ("PMID- ", "TY  - ")


@dataclass
class TaggedRecord:
    line: int
    fields: list[tuple[str, list[str]]] = field(default_factory=list)
    """Each tag with its lines."""

    def all(self, tag: str) -> list[str]:
        return [one_line("\n".join(lines)) for own, lines in self.fields if own == tag]

    def first(self, *tags: str) -> str:
        """The value of the first of these tags that has one."""
        return next((value for tag in tags for value in self.all(tag) if value), "")


def tagged_records(
    content: Content, tagged_line: re.Pattern[str], opener: str, closer: str | None = None
) -> Iterator[TaggedRecord]:
    """An untagged line continues the field above it, or between records is a database's note.

    A record starts at ``opener``. One that lacks it starts after ``closer`` or, in a format
    with none, after an empty line.
    """
    record, after_gap = None, False
    with content.text() as text:
        for number, line in _dedented(lines_of(text, content.name), tagged_line):
            if not (record and closer) and line.startswith(_OPENERS) and line[0] != opener[0]:
                raise InputError(
                    f"{content.name}, line {number}: RIS and MEDLINE text are mixed; give each as "
                    "a file of its own."
                )
            if found := tagged_line.match(line):
                tag = found[1].strip()
                if record and _starts_another(record, tag, opener, after_gap and not closer):
                    yield record
                    record = None
                record = record or TaggedRecord(number)
                record.fields.append((tag, [line[found.end() :].strip()]))
                if tag == closer:
                    yield record
                    record = None
            elif record and line.strip() and (closer or not after_gap or line[0].isspace()):
                record.fields[-1][1].append(line.strip())
            after_gap = not line.strip()
    if record:
        yield record


def _dedented(
    lines: Iterator[tuple[int, str]], tagged_line: re.Pattern[str]
) -> Iterator[tuple[int, str]]:
    """From the first tag on, less its margin, which text pasted from a document may have."""
    for number, line in lines:
        if tagged_line.match(bare := line.lstrip()):
            yield number, bare
            margin = line.removesuffix(bare)
            yield from ((at, rest.removeprefix(margin)) for at, rest in lines) if margin else lines


def _starts_another(record: TaggedRecord, tag: str, opener: str, after_gap: bool) -> bool:
    if tag == opener:
        return after_gap or any(own == opener for own, _ in record.fields)
    # An empty line may also lie inside a record, so it takes a second title to tell.
    return after_gap and tag == "TI" and bool(record.all("TI"))
