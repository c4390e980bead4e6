"""The rest of a record, from the columns of a table or the keys of a JSON object."""

from collections.abc import Mapping, Sequence
from typing import Any

from tasks.base.citation import Citation
from tasks.corpus.formats import cells
from tasks.corpus.formats.keywords import keywords_in_cell
from tasks.corpus.heading_lists import has_qualifier
from tasks.corpus.names import are_ids

_OWN_NAMES = ("publication_types", "pubTypeList.pubType")


class PartColumns:
    """For one file. It remembers whether the file's headings are written with their marks."""

    def __init__(self) -> None:
        self._has_stars = self._has_qualifiers = False

    def see(self, headings: Sequence[str]) -> bool:
        """Whether these have a star or a qualifier. Bare descriptors say nothing of either."""
        text = ",".join(headings)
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
        # Where lists are written in brackets, "[]" is none and an empty cell is a gap.
        has_lists = any(isinstance(cell, str) and cell.startswith("[") for cell in mesh)
        blank_is_none = bool(citation.mesh) and not has_lists

        def listed(role: str, may_be_none: bool) -> list[str] | None:
            given = [values[at] for at in roles.get(role, ()) if _is_given(values[at])]
            if not given:
                return None
            found = [one for value in given for one in cells.as_headings(value)]
            is_list = any(isinstance(value, list) or value == "[]" for value in given)
            return found if found or is_list or may_be_none else None

        keywords = (keywords_in_cell(values[at]) for at in roles.get("keywords", ()))
        citation.keywords = next((found for found in keywords if found is not None), None)
        citation.subheadings = listed("subheadings", blank_is_none)
        citation.major = listed("major", False)
        citation.substances = listed("substances", blank_is_none)
        if "publication_types" in roles:
            is_nlms = "mesh" in roles or names[roles["publication_types"][0]] in _OWN_NAMES
            citation.publication_types = _nlm_types(listed("publication_types", False), is_nlms)
        if len(mesh) > 1 and citation.major is None:
            citation.major = _major_column([names[at] for at in roles["mesh"]], mesh)
        if not are_ids(citation.mesh) and self.see(citation.mesh):
            if self._has_stars and citation.major is None:
                citation.major = []
            if self._has_qualifiers and citation.subheadings is None:
                citation.subheadings = []
        # Europe PMC leaves out an empty list.
        is_europe_pmc = mesh and names[roles["mesh"][0]] == "meshHeadingList.meshHeading"
        if is_europe_pmc and citation.mesh and citation.substances is None:
            citation.substances = []


def _is_given(value: object) -> bool:
    return value is not None and value == value


def _nlm_types(types: list[str] | None, is_nlms: bool) -> list[str] | None:
    """Other databases have columns of types too, which are not MeSH's."""
    if not types or are_ids(types):
        return types
    # Europe PMC adds the publisher's type, such as research-article.
    return ([one for one in types if not one.islower()] or types) if is_nlms else None


def _major_column(names: Sequence[str], values: Sequence[Any]) -> list[str] | None:
    """BioASQ calls all headings meshMajor, so such a column counts only beside a minor one."""
    if not any("minor" in name.lower() for name in names):
        return None
    major = (value for name, value in zip(names, values, strict=True) if "major" in name.lower())
    return [one for value in major for one in cells.as_headings(value)] or None
