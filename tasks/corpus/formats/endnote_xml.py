"""EndNote's XML, which Zotero, Mendeley and screening tools write too."""

from collections.abc import Iterator

from pygixml import XMLNode

from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.ris_tags import Field, translated_record
from tasks.corpus.formats.xml_entries import xml_entries
from tasks.io.streams import Content
from tasks.io.xml_records import text_at

# Elements whose children are the fields.
_GROUPS = {"contributors", "titles", "periodical", "dates", "urls"}
# Elements whose children each hold one value, with those values' RIS tag.
_LISTS = {
    **{"authors": "AU", "secondary-authors": "A2", "tertiary-authors": "A3", "keywords": "KW"},
    **{"pub-dates": "DA", "related-urls": "UR", "web-urls": "UR", "pdf-urls": "L1"},
}
_TAGS = {
    **{"title": "TI", "secondary-title": "T2", "tertiary-title": "T3", "short-title": "ST"},
    **{"translated-title": "TT", "alt-title": "J2", "full-title": "JO", "abbr-1": "JA"},
    **{"abstract": "AB", "year": "PY", "volume": "VL", "number": "IS", "issue": "IS"},
    **{"pages": "SP", "edition": "ET", "isbn": "SN", "publisher": "PB", "pub-location": "CY"},
    **{"accession-num": "AN", "electronic-resource-num": "DO", "call-num": "CN", "label": "LB"},
    **{"remote-database-name": "DB", "remote-database-provider": "DP", "language": "LA"},
    **{"auth-address": "AD", "notes": "N1", "research-notes": "RN", "work-type": "M3"},
    **{"rec-number": "ID", "orig-pub": "OP", "access-date": "Y2"},
    **{f"custom{number}": f"C{number}" for number in range(1, 9)},
}
# What only says where the record was kept, or repeats its journal.
_LEFT_OUT = {"database", "source-app", "foreign-keys", "ref-type", "alt-periodical"}

_text = text_at(".")
_type = text_at("ref-type/@name")


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    return xml_entries(content, ["record"], _entries_of, lists=["records"])


def _entries_of(record: XMLNode, place: str) -> list[Entry]:
    fields = [("TY", _type(record))]
    for child in record.children():
        for element in child.children() if child.name in _GROUPS else [child]:
            fields += _fields(element)
    return [translated_record(fields, place)]


def _fields(element: XMLNode) -> list[Field]:
    name = element.name or ""
    if name in _LISTS:
        return [(_LISTS[name], _text(item)) for item in element.children()]
    # EndNote ends the lines of a note with a carriage return.
    return (
        [] if name in _LEFT_OUT else [(_TAGS.get(name, name), _text(element).replace("\r", "\n"))]
    )
