"""Reads MeSH's supplementary concepts from NLM's XML or from a table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tasks.base.errors import InputError
from tasks.io.streams import Content, open_contents

CONCEPT_ID = re.compile(r"C[0-9]{6}(?:[0-9]{3})?")

_DESCRIPTOR_ID = re.compile(r"D[0-9]+")
_ADVICE = (
    "give NLM's supplementary file (suppYEAR.xml), or a tab-separated table of ids, names, "
    "synonyms and descriptor ids"
)


class Concept(NamedTuple):
    ui: str
    name: str
    synonyms: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    """The ids of those that NLM maps it to."""


def read_concepts(path: Path) -> list[Concept]:
    concepts: list[Concept] = []
    for content in open_contents(path):
        concepts += _read_xml(content) if content.opening.startswith("<") else _read_table(content)
    if not concepts:
        raise InputError(f"{path} holds no supplementary concepts; {_ADVICE}.")
    return concepts


def _read_xml(content: Content) -> Iterator[Concept]:
    from tasks.io.xml_records import root_of, text_at, xml_records

    if (root := root_of(content)) not in ("SupplementalRecordSet", "SupplementalRecord"):
        raise InputError(f"{content.name} holds <{root}>, not supplementary concepts; {_ADVICE}.")
    ui_of, name_of = text_at("SupplementalRecordUI"), text_at("SupplementalRecordName/String")
    mapped_of = text_at("DescriptorReferredTo/DescriptorUI")
    for number, record in enumerate(xml_records(content, ["SupplementalRecord"]), 1):
        ui, name = ui_of(record).strip(), " ".join(name_of(record).split())
        if not CONCEPT_ID.fullmatch(ui) or not name:
            raise InputError(f"{content.name}, record {number}: no id or no name; {_ADVICE}.")
        terms = dict.fromkeys(
            " ".join(text_at("String")(term).split())
            for concept in record.child("ConceptList").children()
            for term in concept.child("TermList").children()
        )
        mapped = " ".join(map(mapped_of, record.child("HeadingMappedToList").children()))
        synonyms = [term for term in terms if term and term != name]
        yield Concept(ui, name, synonyms, _DESCRIPTOR_ID.findall(mapped))


def _read_table(content: Content) -> Iterator[Concept]:
    """Synonyms have ``|`` between them. Lines before the first concept are a header."""
    started = False
    with content.text() as text:
        for number, line in enumerate(text, 1):
            ui, name, synonyms, mapped, *_ = *map(str.strip, line.split("\t")), "", "", ""
            if CONCEPT_ID.fullmatch(ui) and name:
                started = True
                listed = synonyms.split("|") if synonyms else []
                yield Concept(ui, name, listed, _DESCRIPTOR_ID.findall(mapped))
            elif started and line.strip():
                raise InputError(
                    f"{content.name}, line {number}: expected a concept's id and name, not "
                    f"{' '.join(line.split())[:40]!r}; correct or remove that line."
                )
