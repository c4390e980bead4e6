"""Reads a vocabulary from NLM's descriptor XML or from a table."""

import re
from collections.abc import Iterator
from pathlib import Path

from tasks.base.errors import InputError
from tasks.io.streams import Content, open_contents, unpacking
from tasks.mesh.table import read_table
from tasks.mesh.vocabulary import Descriptor, Vocabulary

_ADVICE = "give NLM's descriptor file (descYEAR.xml) or a table of ids and names"
_NAMED_YEAR = re.compile(r"(?:desc|mesh|descriptorrecordset)[_-]?((?:19|20)\d\d)", re.IGNORECASE)
_BRACKETED_URI = re.compile(r"<(\w+://|urn:)[^\s>]+>")


def year_named(text: str) -> int | None:
    """The MeSH year in a file's name or its DTD's."""
    found = _NAMED_YEAR.search(text)
    return int(found[1]) if found else None


def read_vocabulary(path: Path) -> Vocabulary:
    descriptors: list[Descriptor] = []
    qualifiers: dict[str, str] = {}
    year = year_named(path.name)
    for content in open_contents(path):
        if content.head.startswith(b"PAR1"):
            with unpacking(content.name):
                return Vocabulary.load(path)
        if content.opening.startswith("<") and not _BRACKETED_URI.match(content.opening):
            year = year or year_named(content.opening)
            descriptors += _read_xml(content, qualifiers)
        else:
            descriptors += read_table(content)
    if not descriptors:
        raise InputError(f"{path} holds no MeSH descriptors; {_ADVICE}.")
    # A descriptor without a list takes no qualifier, unless the file has no such list at all.
    if not any(one.allowable for one in descriptors):
        descriptors = [one._replace(allowable=None) for one in descriptors]
    return Vocabulary.of(descriptors, year, qualifiers)


def _read_xml(content: Content, qualifiers: dict[str, str]) -> Iterator[Descriptor]:
    """Also puts in ``qualifiers`` the name of each one that some descriptor allows."""
    from tasks.io.xml_records import root_of, text_at, xml_records
    from tasks.mesh.xml_terms import entry_terms

    root = root_of(content)
    if root not in ("DescriptorRecordSet", "DescriptorRecord"):
        kind = {
            "supplementalrecordset": "MeSH's supplementary concepts",
            "qualifierrecordset": "MeSH's qualifiers",
            "html": "a web page",
        }.get(root.lower(), f"<{root}>")
        raise InputError(f"{content.name} holds {kind}, not descriptors; {_ADVICE}.")
    ui_of, name_of = text_at("DescriptorUI"), text_at("DescriptorName/String")
    qualifier_of = text_at("QualifierReferredTo/QualifierUI")
    qualifier_name_of = text_at("normalize-space(QualifierReferredTo/QualifierName/String)")
    label_of = text_at(
        "concat(normalize-space(*/DescriptorUI), '/', normalize-space(*/QualifierUI))"
    )
    for number, record in enumerate(xml_records(content, ["DescriptorRecord"]), 1):
        ui, name = ui_of(record).strip(), " ".join(name_of(record).split())
        if not ui or not name:
            raise InputError(f"{content.name}, record {number}: no id or no name; {_ADVICE}.")
        trees = [text_at(".")(tree).strip() for tree in record.child("TreeNumberList").children()]
        listed = record.child("AllowableQualifiersList").children()
        allowable = {qualifier_of(one).strip(): one for one in listed}
        for new in allowable.keys() - qualifiers.keys():
            if new and (spelled := qualifier_name_of(allowable[new])):
                qualifiers[new] = spelled
        combinations = [
            (label_of(one.child("ECIN")), label_of(one.child("ECOUT")))
            for one in record.child("EntryCombinationList").children()
        ]
        yield Descriptor(
            ui,
            name,
            entry_terms(record, name),
            trees,
            list(filter(None, allowable)),
            [
                (pair.rstrip("/"), out.rstrip("/"))
                for pair, out in combinations
                if pair[1:] and out[1:]
            ]
            or None,
        )
