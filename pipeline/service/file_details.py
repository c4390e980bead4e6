"""What a review needs to know of a file besides its citations' text."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from pydantic import Field

from pipeline.heading_counts import OwnHeadings
from pipeline.output.fields import as_tags
from pipeline.service.report import ReadingReport
from pipeline.service.schemas import GivenCitation, Result
from pipeline.suggestion import Heading, Label, Subheading, Suggestion
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.corpus.entries import RisTags
from tasks.corpus.formats.own_output import MedlineTags
from tasks.model.model import Model

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".parquet": "parquet",
}
_KEYWORD_BREAK = re.compile(r"\s*[;\r\n]\s*")
_CERTAIN = 1.0


class DetailedCitation(GivenCitation):
    """With `details`, a citation also has those of these keys that are not empty."""

    authors: list[str] = Field([], description="Surname first.")
    keywords: list[str] = Field([], description="The record's own.")
    mesh: list[str] = Field([], description="The descriptor ids that the file gives it.")
    major: list[str] = Field([], description="The major topics among those.")
    review: Result | None = Field(None, description="Its record, if the file marks it reviewed.")


class FileContents(ReadingReport):
    """The citations in the files, in order. The other keys come with `details`."""

    citations: list[DetailedCitation]
    names: dict[str, str] = Field({}, description="Of the descriptors in any `mesh`.")
    format: str | None = Field(None, description="The output format most like the first file's.")
    digest: str | None = Field(None, description="The same whenever the files' bytes are.")


def nearest_format(citation: Citation, file_name: str) -> str:
    """The output format that is most like the file from which this citation was read."""
    if isinstance(citation.fields, RisTags):
        return "nbib" if isinstance(citation.fields, MedlineTags) else "ris"
    suffixes = PurePath(file_name.lower()).suffixes
    return next((_FORMATS[suffix] for suffix in suffixes if suffix in _FORMATS), "csv")


class FileDetails:
    """Describes citations one by one, and keeps the names of the headings that it gave by id."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.names: dict[str, str] = {}
        self.own = OwnHeadings(model)
        self._lacking: set[str] = set()

    def of(self, citation: Citation) -> dict[str, Any]:
        """The keys that ``DetailedCitation`` adds, less those that are empty."""
        tags = as_tags(citation)
        keywords = (_KEYWORD_BREAK.split(value) for tag, value in tags if tag == "KW")
        details: dict[str, Any] = {
            "authors": [value for tag, value in tags if tag in ("AU", "A1")],
            "keywords": [word for words in keywords for word in words if word],
        }
        own = self.own.of(citation) or {}
        if citation.reviewed:
            details["review"] = self._review(citation, own).to_dict()
        else:
            self.names.update({ui: self._model.name_of(ui) for ui in own if ui not in self.names})
            details |= {"mesh": list(own), "major": [ui for ui in own if own[ui]]}
        return {key: value for key, value in details.items() if value}

    def notices(self) -> list[str]:
        """Of what the files hold and the model cannot keep."""
        parts = ", ".join(sorted(self._lacking)).replace("_", " ")
        lacking = parts and f"The reviews have parts that this model lacks and leaves out: {parts}."
        return list(filter(None, [self.own.resolver.warning(), lacking]))

    def _review(self, citation: Citation, own: dict[str, bool]) -> Suggestion:
        name_of, parts = self._model.name_of, self._model.record_parts
        self._lacking.update(
            part for part in RECORD_PARTS if part not in parts and getattr(citation, part)
        )
        pairs: dict[str, list[Subheading]] = {ui: [] for ui in own}
        for pair in citation.subheadings or ():
            ui, _, qualifier = pair.rpartition("/")
            starred = pair in (citation.major or ())
            pairs.get(ui, []).append(Subheading(qualifier, name_of(qualifier), _CERTAIN, starred))
        headings = [
            Heading(ui, name_of(ui), _CERTAIN).having(
                major if "major" in parts else None, pairs[ui] if "subheadings" in parts else None
            )
            for ui, major in own.items()
        ]

        def labels(part: str) -> list[Label] | None:
            ids: Sequence[str] = getattr(citation, part) or ()
            return [Label(ui, name_of(ui), _CERTAIN) for ui in ids] if part in parts else None

        types, substances = labels("publication_types"), labels("substances")
        return Suggestion(citation, headings, "", publication_types=types, substances=substances)
