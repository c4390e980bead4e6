"""Turns the rest of a record into ids that agree with its headings."""

import re
from collections.abc import Sequence

from tasks.base.citation import Citation
from tasks.mesh.ids import CONCEPT_PATTERN, ID_PATTERN, QUALIFIER_PATTERN

_IDS = re.compile(
    rf"(?:(?:{ID_PATTERN}(?:/{QUALIFIER_PATTERN})?|{CONCEPT_PATTERN})(?:\n|\Z))*+", re.ASCII
)


def has_only_ids(citation: Citation) -> bool:
    """Whether its parts are ids already, and name no descriptor that ``mesh`` lacks."""
    attached = [*(citation.subheadings or ()), *(citation.major or ())]
    given = [*attached, *(citation.publication_types or ()), *(citation.substances or ())]
    return not given or (
        _IDS.fullmatch("\n".join(given)) is not None
        and {one.partition("/")[0] for one in attached}.issubset(citation.mesh)
    )


def keep_ids(citation: Citation) -> None:
    """Makes unknown each part that has a name in it, and drops what ``mesh`` lacks."""
    if not has_only_ids(citation):
        citation.subheadings = _attached(_ids(citation.subheadings), citation.mesh)
        citation.major = _attached(_ids(citation.major), citation.mesh)
        citation.publication_types = _ids(citation.publication_types)
        citation.substances = _ids(citation.substances)


def _ids(given: Sequence[str] | None) -> Sequence[str] | None:
    return given if (given and _IDS.fullmatch("\n".join(given))) or given == [] else None


def _attached(given: Sequence[str] | None, mesh: Sequence[str]) -> Sequence[str] | None:
    if given is None or not mesh:
        return None
    return [one for one in given if one.partition("/")[0] in mesh]
