"""Europe PMC's answer in XML, its default. The elements are the keys of its JSON."""

from collections.abc import Iterator

from pygixml import XMLNode

from tasks.corpus.entries import Entry, ReadOptions, Unreadable
from tasks.corpus.formats.columns import Row, read_records, row_of
from tasks.corpus.formats.xml_entries import line_at, xml_entries
from tasks.io.streams import Content

_DEEPEST = 8


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    rows = xml_entries(content, ["result"], _rows_of, lists=["resultList"])
    return read_records(rows, content.name, options, is_table=False)


def _rows_of(element: XMLNode, place: str) -> list[Row | Unreadable]:
    return [row_of(place, _value(element, 0))] if element.name == "result" else []


def _value(element: XMLNode, depth: int) -> object:
    children = list(element.children()) if depth < _DEEPEST else []
    if not children:
        return line_at(element, ".")
    if (element.name or "").endswith("List"):
        return {children[0].name: [_value(child, depth + 1) for child in children]}
    return {child.name: _value(child, depth + 1) for child in children}
