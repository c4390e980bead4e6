"""Reads a vocabulary from NLM's descriptor XML or from a table."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from tasks.base.errors import InputError
from tasks.io.streams import Content, open_contents, unpacking
from tasks.mesh.ids import ID_PATTERN, descriptor_id
from tasks.mesh.vocabulary import Descriptor, Vocabulary

_ADVICE = "give NLM's descriptor file (descYEAR.xml) or a table of ids and names"
_NAMED_YEAR = re.compile(r"(?:desc|mesh|descriptorrecordset)[_-]?((?:19|20)\d\d)", re.IGNORECASE)
_NAME_COLUMNS = ("name", "label", "subject", "heading", "descriptorname")


def year_named(text: str) -> int | None:
    """The MeSH year in a file's name or its DTD's."""
    found = _NAMED_YEAR.search(text)
    return int(found[1]) if found else None


def read_vocabulary(path: Path) -> Vocabulary:
    descriptors: list[Descriptor] = []
    year = year_named(path.name)
    for content in open_contents(path):
        if content.head.startswith(b"PAR1"):
            with unpacking(content.name):
                return Vocabulary.load(path)
        if content.opening.startswith("<"):
            year = year or year_named(content.opening)
            descriptors += _read_xml(content)
        else:
            descriptors += _read_table(content)
    if not descriptors:
        raise InputError(f"{path} holds no MeSH descriptors; {_ADVICE}.")
    return Vocabulary.of(descriptors, year)


def _read_xml(content: Content) -> Iterator[Descriptor]:
    from tasks.io.xml_records import root_of, text_at, xml_records

    root = root_of(content)
    if root not in ("DescriptorRecordSet", "DescriptorRecord"):
        kind = {
            "supplementalrecordset": "MeSH's supplementary concepts",
            "qualifierrecordset": "MeSH's qualifiers",
            "html": "a web page",
        }.get(root.lower(), f"<{root}>")
        raise InputError(f"{content.name} holds {kind}, not descriptors; {_ADVICE}.")
    ui_of, name_of = text_at("DescriptorUI"), text_at("DescriptorName/String")
    for number, record in enumerate(xml_records(content, ["DescriptorRecord"]), 1):
        ui, name = ui_of(record).strip(), " ".join(name_of(record).split())
        if not ui or not name:
            raise InputError(f"{content.name}, record {number}: no id or no name; {_ADVICE}.")
        terms = dict.fromkeys(
            " ".join(text_at("String")(term).split())
            for concept in record.child("ConceptList").children()
            for term in concept.child("TermList").children()
        )
        trees = [text_at(".")(tree).strip() for tree in record.child("TreeNumberList").children()]
        yield Descriptor(ui, name, [term for term in terms if term and term != name], trees)


def _rows(content: Content) -> Iterator[list[str]]:
    lines = content.opening.splitlines()[:50]
    with content.text() as text:
        if any(re.search(rf"={ID_PATTERN}\s*$", line) for line in lines):
            yield from (line.rsplit("=", 1)[::-1] for line in text)
        elif any("\t" in line for line in lines):
            # A spreadsheet quotes whole cells; other writers leave a term's own quotes bare.
            for line in text:
                cells = line.rstrip("\n").split("\t")
                yield [
                    re.sub(r'^"(.*)"$', r"\1", c).replace('""', '"') if '"' in c else c
                    for c in cells
                ]
        else:
            delimiter = max(",;", key=lambda mark: sum(mark in line for line in lines))
            with unpacking(content.name):
                yield from csv.reader(text, delimiter=delimiter)


def _read_table(content: Content) -> Iterator[Descriptor]:
    """Id, name, entry terms and tree numbers, or a header that says where the name is."""
    name_column, started = 1, False
    for number, row in enumerate(_rows(content), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue
        ui = descriptor_id(cells[0])
        cells += [""] * (name_column + 3 - len(cells))
        if ui and cells[name_column]:
            started = True
            name, terms, trees = cells[name_column : name_column + 3]
            yield Descriptor(ui, name, _listed(terms), _listed(trees))
        elif started or ui:
            raise InputError(
                f"{content.name}, line {number}: expected a descriptor's id and name, not "
                f"{' '.join(' '.join(cells).split())[:40]!r}; correct or remove that line."
            )
        else:
            named = (at for at, cell in enumerate(cells) if at and cell.lower() in _NAME_COLUMNS)
            name_column = next(named, name_column)


def _listed(cell: str) -> list[str]:
    return [part.strip() for part in cell.split("|") if part.strip()]
