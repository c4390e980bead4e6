"""The rest of a record, from the columns of a table or the keys of a JSON object."""

from collections.abc import Mapping, Sequence
from typing import Any

from tasks.base.citation import Citation
from tasks.corpus.formats import cells
from tasks.corpus.formats.keywords import keywords_in_cell
from tasks.corpus.heading_lists import has_qualifier


class PartColumns:
    """For one file. It remembers whether the file's headings are written with their marks."""

    def __init__(self) -> None:
        self._has_stars = self._has_qualifiers = False

    def see(self, headings: Sequence[str]) -> bool:
        """Whether these have a star or a qualifier. Bare descriptors say nothing of either."""
        text = ",".join(headings)
        if text.replace(",", "").isalnum():
            return False
        has_stars, has_qualifiers = "*" in text, has_qualifier(text)
        self._has_stars |= has_stars
        self._has_qualifiers |= has_qualifiers
        return has_stars or has_qualifiers

    def read(
        self,
        citation: Citation,
        names: Sequence[str],
        roles: Mapping[str, Sequence[int]],
        values: Sequence[Any],
    ) -> None:
        mesh = [values[at] for at in roles.get("mesh", ())]

        def listed(role: str, may_be_blank: bool) -> list[str] | None:
            found, is_known = [], False
            for at in roles.get(role, ()):
                if (value := values[at]) is not None and value == value:
                    found += cells.as_headings(value)
                    is_known = is_known or bool(found) or value in ([], "[]")
                    is_known = is_known or (may_be_blank and _blank_is_none(citation, mesh))
            return found if is_known else None

        for at in roles.get("keywords", ()):
            if citation.keywords is None:
                citation.keywords = keywords_in_cell(values[at])
        citation.subheadings = listed("subheadings", True)
        citation.major = listed("major", False)
        citation.substances = listed("substances", True)
        citation.publication_types = _without_publishers(listed("publication_types", False))
        if len(mesh) > 1 and citation.major is None:
            citation.major = _major_column([names[at] for at in roles["mesh"]], mesh)
        if self.see(citation.mesh):
            if self._has_stars and citation.major is None:
                citation.major = []
            if self._has_qualifiers and citation.subheadings is None:
                citation.subheadings = []
        # Europe PMC leaves out an empty list.
        is_europe_pmc = mesh and names[roles["mesh"][0]] == "meshHeadingList.meshHeading"
        if is_europe_pmc and citation.mesh and citation.substances is None:
            citation.substances = []


def _blank_is_none(citation: Citation, mesh: Sequence[Any]) -> bool:
    """Where lists are written in brackets, "[]" is none and an empty cell is a gap."""
    return bool(citation.mesh) and not any(isinstance(one, str) and one[:1] == "[" for one in mesh)


def _without_publishers(types: list[str] | None) -> list[str] | None:
    """Europe PMC adds the publisher's type, such as research-article, in lower case."""
    return [one for one in types or () if not one.islower()] or types


def _major_column(names: Sequence[str], values: Sequence[Any]) -> list[str] | None:
    """BioASQ calls all headings meshMajor, so such a column counts only beside a minor one."""
    if not any("minor" in name.lower() for name in names):
        return None
    major = (value for name, value in zip(names, values, strict=True) if "major" in name.lower())
    return [one for value in major for one in cells.as_headings(value)] or None
