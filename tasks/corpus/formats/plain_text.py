"""A file of plain prose, as one citation: a title, an abstract, or one above the other."""

import re
from collections import Counter
from collections.abc import Iterator

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions, Record, one_line
from tasks.io.streams import Content

MAX_CHARACTERS = 50_000

_LONGEST_TITLE = 300
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]")
_TITLE_LABEL = re.compile(r"\A(?:#+ +|title\s*[:\n]\s*)", re.IGNORECASE)
_ABSTRACT_LABEL = re.compile(r"^[#* \t]*abstract\**[ \t]*(?::\**|$)", re.IGNORECASE | re.MULTILINE)
_KEY = re.compile(r"(?:- )?([\w%][\w .-]{0,24}?)\s*(?::|=|\s-\s)|([A-Z][A-Z0-9]|%\S) ")
_CODE = re.compile(
    r"(?:import|from) \w+(?:\.\w|$| import)|\[[\w.]+]$|[\w.-]+ ?= ?\S+$|\"{3}|#!|//|```"
)
_SENTENCE_BREAK = re.compile(r"[a-z)%][.?!] +[A-Z]")
_DELIMITER = re.compile(r"[\t|]|[,;][^\s\d]|\D[,;]\d|^\d+[,;]")


def is_table(opening: str) -> bool:
    """Whether most lines have delimiters, which unlike the commas of prose no blank follows."""
    lines = _lines(opening)[:50]
    delimited = sum(bool(_DELIMITER.search(line)) for line in lines)
    return delimited > 1 and delimited > len(lines) / 2 and not _NOT_TEXT.search(opening)


def is_prose(opening: str) -> bool:
    """False for binary data, code, settings, logs and the tagged text of an unknown format."""
    lines, size = _lines(opening), len("".join(opening.split()))
    keys = [(found[1] or found[2], line) for line in lines if (found := _KEY.match(line))]
    # A structured abstract has labels too, but each once, and before a sentence.
    short = sum(len(line.split()) < 6 for _, line in keys)
    repeats = max(Counter(key for key, _ in keys).values(), default=0)
    return not (
        _NOT_TEXT.search(opening)
        or (len(opening.split()) < 3 and opening.isascii())
        or sum(bool(_CODE.match(line)) for line in lines) > len(lines) / 20
        or sum(line[0] in "#;" for line in lines) > len(lines) / 2 + 1
        or (len(lines) > 3 and len(opening.split()) < 2 * len(lines) and opening.isascii())
        or sum(map(str.isalpha, opening)) < 0.55 * size
        or len(re.findall(r"[{}\\_|$@]|==|\(\)|://", opening)) > 0.01 * size + 2
        or (len(keys) >= len(lines) / 2 and (short > 1 or repeats > 1))
    )


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    with content.text() as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS or _is_list(text):
        raise InputError(
            f"{content.name} is plain text that is too long for one citation (over "
            f"{MAX_CHARACTERS:,} characters) or lists several; export them as RIS or in PubMed "
            "format, or put a line with the word title above a list of titles."
        )
    title, abstract = map(one_line, _title_and_abstract(text.strip("\ufeff \t\n")))
    parts = " and ".join(filter(None, [title and "a title", abstract and "an abstract"]))
    options.on_notice(f"{content.name} was read as plain text: one citation, with {parts}.")
    yield Record(Citation(title, abstract))


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))


def _is_list(text: str) -> bool:
    """PubMed's abstracts as text, a numbered bibliography, or a title on each line."""
    lines = _lines(text)
    numbered = [line for line in lines if re.match(r"\[?\d+[].:] .*\b(?:19|20)\d\d\b", line)]
    alone = (not line[0].islower() and not _SENTENCE_BREAK.search(line) for line in lines)
    return (
        len(re.findall(r"\bPMID: ?\d", text)) > 1
        or len(_ABSTRACT_LABEL.findall(text)) > 1
        or (len(numbered) > 1 and numbered[0] == lines[0])
        or (len(lines) > 3 and all(alone) and not any(map(_KEY.match, lines[1:3])))
    )


def _title_and_abstract(text: str) -> tuple[str, str]:
    text = _TITLE_LABEL.sub("", text) if not _ABSTRACT_LABEL.match(text) else text
    label = _ABSTRACT_LABEL.search(text)
    if label and label.start() <= _LONGEST_TITLE:
        return text[: label.start()], text[label.end() :]
    first, _, rest = text.partition("\n")
    if gap := re.search(r"\n[ \t]*\n", text[: _LONGEST_TITLE + 2]):
        return text[: gap.start()], text[gap.end() :]
    # In wrapped text, a first line that fills the width may run on into the second.
    is_full = len(first) > max(50, 0.8 * max(map(len, rest.split("\n"))))
    runs_on = rest[:1].islower() or (is_full and "\n" in rest and first.rstrip()[-1] not in ".?!]")
    if rest and len(first) <= _LONGEST_TITLE and not runs_on:
        return first, rest
    is_title = len(text) <= _LONGEST_TITLE and not _SENTENCE_BREAK.search(text)
    return (text, "") if is_title else ("", text)
