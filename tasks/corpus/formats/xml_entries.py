"""What the XML formats share: a broken record is reported, and the others are read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from pygixml import XMLNode

from tasks.corpus.entries import Unreadable, one_line
from tasks.io.streams import Content
from tasks.io.xml_records import Damage, records_or_damage, text_at

Found = TypeVar("Found")


def xml_entries(
    content: Content,
    tags: Collection[str],
    entries_of: Callable[[XMLNode, str], Iterable[Found]],
    lists: Sequence[str] = (),
) -> Iterator[Found | Unreadable]:
    """``entries_of`` takes a record and its place. The rest is as for ``records_or_damage``."""
    for number, found in enumerate(records_or_damage(content, tags, lists), 1):
        if isinstance(found, Damage):
            yield Unreadable(f"line {found.line}", found.cause, damaged=True)
            continue
        try:
            yield from entries_of(found, f"record {number}")
        except UnicodeDecodeError:
            yield Unreadable(f"record {number}", "it refers to a character that does not exist")


def line_at(node: XMLNode, path: str) -> str:
    """The text of an XPath's first match, on one line."""
    return one_line(text_at(path)(node))
