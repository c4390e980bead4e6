"""Lines of ``PMID|t|title``, ``PMID|a|abstract`` and, in NLM's test sets, ``PMID|m|headings``."""

import re
from collections.abc import Iterator

from tasks.base.citation import Citation
from tasks.corpus.entries import Entry, ReadOptions, Record, Unreadable, lines_of, one_line
from tasks.io.streams import Content

_PART = re.compile(r"(\d+)\|([tam])\|")
_ANNOTATION = re.compile(r"\d+\t")


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    citation = None
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            if not (found := _PART.match(line)):
                if line.strip() and not _ANNOTATION.match(line):
                    yield Unreadable(
                        f"line {number}", "it is not a title, abstract or heading list"
                    )
                continue
            if citation is None or citation.id != found[1]:
                if citation:
                    yield Record(citation)
                citation = Citation(id=found[1])
            value = one_line(line[found.end() :])
            if found[2] == "t":
                citation.title = value
            elif found[2] == "a":
                citation.abstract = value
            else:
                names = (heading.partition("!")[0] for heading in value.split("|"))
                citation.mesh = list(filter(None, dict.fromkeys(names)))
    if citation:
        yield Record(citation)
