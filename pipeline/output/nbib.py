"""MEDLINE text: each record's own fields, with the predictions as ``MH``, ``PT`` and ``RN``."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

from pipeline.output.medline_fields import as_medline_fields
from pipeline.output.text import one_line
from pipeline.suggestion import Suggestion
from tasks.corpus.formats.own_output import ORIGINAL_NOTE, PREDICTED_NOTE, REVIEWED_NOTE
from tasks.corpus.formats.ris_tags import Field

# PubMed puts up to 81 characters after the tag, and leaves the blank at which it breaks.
_WIDTH = 81
# Readers join lines with one blank, so only a lone blank between two words is a place to break.
_LINE = re.compile(rf"(?=.{{{_WIDTH + 1}}})(?:.{{0,{_WIDTH - 1}}}|.*?)\S (?=\S)|.+")
# Facts that a title and abstract do not tell, on which reference managers act.
_KEPT_TYPES = {"Book", "Book Chapter", "Preprint", "Retracted Publication"}


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    for suggestion in suggestions:
        lines = (_wrapped(tag, one_line(value)) for tag, value in _fields(suggestion, parts))
        stream.write(f"{''.join(lines)}\n".encode())


def _fields(suggestion: Suggestion, parts: Collection[str]) -> Iterator[Field]:
    """The input's own values of the predicted tags, and its owner and status, become notes."""
    citation = suggestion.citation
    own = as_medline_fields(citation)
    predicted: dict[str, list[str]] = {}
    if "publication_types" in parts:
        types = [label.name for label in suggestion.publication_types or ()]
        kept = [value for tag, value in own if tag == "PT" and value in _KEPT_TYPES]
        predicted["PT"] = list(dict.fromkeys(types + kept))
    if "substances" in parts:
        # 0 is MEDLINE's way to give no registry number.
        predicted["RN"] = [f"0 ({label.name})" for label in suggestion.substances or ()]
    predicted["MH"] = [heading.as_medline for heading in suggestion.in_reading_order]
    replaced = {*predicted, "OWN", "STAT"}
    # Zotero and EndNote know a record by this line, so it is there even with no value.
    yield "PMID", citation.pmid or ""
    yield "OWN", "NOTNLM"
    yield from (field for field in own if field[0] not in replaced)
    yield from ((tag, value) for tag, values in predicted.items() for value in values)
    yield "GN", (REVIEWED_NOTE if suggestion.reviewed else PREDICTED_NOTE) + ", ".join(predicted)
    yield from (("GN", ORIGINAL_NOTE.format(*field)) for field in own if field[0] in replaced)


def _wrapped(tag: str, value: str) -> str:
    # Biopython would read the second line of an RN as another substance.
    if len(value) > _WIDTH and tag != "RN":
        value = "\n      ".join(_LINE.findall(value))
    return f"{tag:<4}- {value}\n"
