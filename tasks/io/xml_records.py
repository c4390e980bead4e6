"""The records of a large XML file, parsed a few at a time.

pugixml reads no DTD and expands no entity of a document's own, so neither can reach outside.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from xml.parsers import expat

from pygixml import ParseFlags, PygiXMLError, XMLDocument, XMLNode, XPathQuery

from tasks.base.errors import InputError
from tasks.io.streams import Content

_CHUNK_CHARACTERS = 1 << 18
_MAX_RECORD_CHARACTERS = 1 << 25
_FLAGS = ParseFlags.CDATA | ParseFlags.ESCAPES | ParseFlags.WS_PCDATA
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_START_TAG = re.compile(r"<([A-Za-z][\w:.-]*)")


def root_of(content: Content) -> str:
    """The name of the outermost element."""
    found = _START_TAG.search(_COMMENT.sub("", content.opening))
    return found[1] if found else ""


@lru_cache
def text_at(path: str) -> Callable[[XMLNode], str]:
    """A function that gives all the text, markup aside, of the first match of an XPath."""
    evaluate: Callable[[XMLNode], str] = XPathQuery(f"string({path})").evaluate_string
    return lambda node: evaluate(node) or ""


def xml_records(content: Content, tags: Collection[str]) -> Iterator[XMLNode]:
    """The root's children, or the root if it is itself one of ``tags``, where chunks may end.

    A node's memory is freed once the next is asked for: take what is needed from it at once.
    """
    for document in _documents(content, tags):
        root = document.root
        while root:
            if root.name in tags:
                yield root
            else:
                yield from root.children()
            root = root.next_element_sibling


def _documents(content: Content, tags: Collection[str]) -> Iterator[XMLDocument]:
    root = root_of(content)
    opener, closer = ("", "") if root in tags else (f"<{root}>", f"</{root}>")
    ends = [f"</{tag}>" for tag in tags]
    before, pending, line = "", "", 1
    with content.text(newline="") as text:
        # A chunk that will not parse may only end inside a comment, so it grows and is retried.
        while block := text.read(max(_CHUNK_CHARACTERS, len(pending))):
            pending += block
            cut = _last_end(pending, ends)
            # A bare record at the very end is left for the last, which must not be empty.
            more = cut and (closer or "<" in pending[cut:])
            if more and (document := _parse(f"{before}{pending[:cut]}{closer}")):
                yield document
                line += pending.count("\n", 0, cut)
                before, pending = opener, pending[cut:]
            elif len(pending) > _MAX_RECORD_CHARACTERS:
                raise _refusal(content.name, before + pending, line, final=False)
    if not (document := _parse(before + pending)):
        raise _refusal(content.name, before + pending, line, final=True)
    yield document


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


def _refusal(name: str, text: str, first_line: int, *, final: bool) -> InputError:
    """pygixml does not say what is wrong or where; expat does."""
    checker = expat.ParserCreate()
    checker.DefaultHandler = lambda _: None  # which keeps it from expanding entities
    cause, line = f"a record is longer than {_MAX_RECORD_CHARACTERS:,} characters", first_line
    try:
        checker.Parse(text, final)
    except expat.ExpatError as error:
        cause, line = expat.ErrorString(error.code), first_line + error.lineno - 1
    return InputError(
        f"{name}, line {line}: cut off or damaged XML ({cause}); download or export it again."
    )
