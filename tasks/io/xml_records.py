"""The records of a large XML file, parsed a few at a time.

pugixml reads no DTD and expands no entity of a document's own, so neither can reach outside.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from xml.parsers import expat

from pygixml import ParseFlags, PygiXMLError, XMLDocument, XMLNode, XPathQuery

from tasks.base.errors import InputError
from tasks.io.streams import Content

MAX_RECORD_CHARACTERS = 1 << 24
"""Twice that of tagged text, for the markup, and for the body of a JATS article."""
MAX_RECORD_TAGS = 1_000_000

_CHUNK_CHARACTERS = 1 << 18
_FLAGS = ParseFlags.CDATA | ParseFlags.ESCAPES | ParseFlags.WS_PCDATA
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_START_TAG = re.compile(r"<([A-Za-z][\w:.-]*)")
# Comments and CDATA, inside which a tag is only text.
_LITERAL = r"<!--(?:(?!<!--|-->).)*+-->|<!\[CDATA\[(?:(?!<!\[CDATA\[|]]>).)*+]]>"
_PROLOG = r"[\s\ufeff]+|<\?[^>]*>|<!DOCTYPE[^\[>]*(?:\[[^]]*]\s*)?>"
_DAMAGED = "cut off or damaged XML"


class Damage(NamedTuple):
    line: int
    cause: str


def root_of(content: Content) -> str:
    """The name of the outermost element."""
    found = _START_TAG.search(_COMMENT.sub("", content.opening))
    return found[1] if found else ""


@lru_cache(maxsize=256)
def text_at(path: str) -> Callable[[XMLNode], str]:
    """A function that gives all the text, markup aside, of the first match of an XPath."""
    evaluate: Callable[[XMLNode], str] = XPathQuery(f"string({path})").evaluate_string
    return lambda node: evaluate(node) or ""


def xml_records(content: Content, tags: Collection[str]) -> Iterator[XMLNode]:
    """As ``records_or_damage``, but the first damage raises."""
    for found in records_or_damage(content, tags):
        if isinstance(found, Damage):
            raise InputError(
                f"{content.name}, line {found.line}: {found.cause}; download or export it again."
            )
        yield found


def records_or_damage(
    content: Content, tags: Collection[str], lists: Sequence[str] = ()
) -> Iterator[XMLNode | Damage]:
    """Each record, or what is wrong with it. Chunks end only where one of ``tags`` does.

    The records are the root's children, or lie further down inside ``lists``, or the root is one.
    A node's memory is freed once the next is asked for: take what is needed from it at once.
    """
    root = root_of(content)
    parents = [] if root in tags else list(dict.fromkeys([root, *lists]))
    for found in _documents(content, tags, parents):
        if isinstance(found, Damage):
            yield found
            continue
        node = found.root
        while node:
            yield from _inside(node, parents)
            node = node.next_element_sibling


def _inside(node: XMLNode, parents: list[str]) -> Iterable[XMLNode]:
    if not parents or node.name != parents[0]:
        return [node]
    children: Iterable[XMLNode] = node.children()
    if len(parents) == 1:
        return children
    return (record for child in children for record in _inside(child, parents[1:]))


def _documents(
    content: Content, tags: Collection[str], parents: list[str]
) -> Iterator[XMLDocument | Damage]:
    opener = "".join(f"<{name}>" for name in parents)
    closer = "".join(f"</{name}>" for name in reversed(parents))
    ends = [f"</{tag}>" for tag in tags]
    before, pending, line = "", "", 1
    with content.text(newline="") as text:
        while block := text.read(max(_CHUNK_CHARACTERS, len(pending) // 4)):
            pending += block
            cut = _last_end(pending, ends)
            too_long = _is_too_long(pending)
            # A bare record at the very end is left for the last, which must not be empty.
            if cut and (closer or "<" in pending[cut:]):
                if document := _parse(f"{before}{pending[:cut]}{closer}"):
                    yield document
                elif _ends_in_comment(pending[:cut]) and not too_long:
                    continue
                else:
                    yield from _one_by_one(pending[:cut], line, tags, parents)
                line += pending.count("\n", 0, cut)
                before, pending = opener, pending[cut:]
            elif too_long:
                raise InputError(
                    f"{content.name}, line {line}: an XML record is longer than "
                    f"{MAX_RECORD_CHARACTERS:,} characters or {MAX_RECORD_TAGS:,} tags; remove it, "
                    "or check the file."
                )
    if document := _parse(before + pending):
        yield document
        return
    last = None
    for last in _one_by_one(pending, line, tags, parents):
        yield last
    closed = not parents or f"</{parents[0]}" in pending[_last_end(pending, ends) :]
    if not isinstance(last, Damage) and not (closed and (last or before)):
        yield Damage(line + pending.count("\n"), f"{_DAMAGED} (its end is missing)")


def _one_by_one(
    text: str, line: int, tags: Collection[str], parents: list[str]
) -> Iterator[XMLDocument | Damage]:
    """Cuts a chunk that will not parse before each record's start tag and after its end tag."""
    names = "|".join(tags)
    cuts = [0]
    for mark in re.finditer(rf"{_LITERAL}|(<(?:{names})[\s>/])|(</(?:{names})\s*>)", text, re.S):
        if mark.lastindex:
            cuts.append(mark.start() if mark[1] else mark.end())
    around = "|".join(map(re.escape, parents))
    # What stands before a list of records, such as their count, is no record.
    lead = rf"(?:.*<{parents[-1]}>)?" if len(parents) > 1 else ""
    filler = re.compile(rf"{lead}(?:{_PROLOG}|{_LITERAL}|</?(?:{around})(?:\s[^<>]*)?>)*+", re.S)
    for start, end in pairwise([*cuts, len(text)]):
        piece = text[start:end]
        if not filler.fullmatch(piece):
            yield _parse(piece) or _damage(piece, line)
        line += piece.count("\n")


def _is_too_long(text: str) -> bool:
    size = len(text)
    return size > MAX_RECORD_TAGS and (
        size > MAX_RECORD_CHARACTERS or text.count("<") > MAX_RECORD_TAGS
    )


def _ends_in_comment(text: str) -> bool:
    return text.rfind("<!--") > text.rfind("-->") or text.rfind("<![CDATA[") > text.rfind("]]>")


def _last_end(text: str, ends: list[str]) -> int:
    cut = 0
    for end in ends:
        if (found := text.rfind(end, cut)) >= 0:
            cut = found + len(end)
    return cut


def _parse(text: str) -> XMLDocument | None:
    document = XMLDocument()  # type: ignore[no-untyped-call]
    try:
        # pugixml would take a zero byte for the end of the file.
        return document if "\0" not in text and document.load_string(text, _FLAGS) else None
    except PygiXMLError:
        return None


def _damage(text: str, first_line: int) -> Damage:
    """pygixml does not say what is wrong or where; expat does."""
    checker = expat.ParserCreate()
    checker.DefaultHandler = lambda _: None  # which keeps it from expanding entities
    try:
        checker.Parse(text, True)
    except expat.ExpatError as error:
        return Damage(
            first_line + error.lineno - 1, f"{_DAMAGED} ({expat.ErrorString(error.code)})"
        )
    return Damage(first_line, _DAMAGED)
