"""How headings' ids are written. MeSH's are D numbers; another vocabulary's may be anything."""

import re

ID_PATTERN = r"D[0-9]{6}(?:[0-9]{3})?"
QUALIFIER_PATTERN = r"Q[0-9]{6}(?:[0-9]{3})?"
CONCEPT_PATTERN = r"C[0-9]{6}(?:[0-9]{3})?"
MESH_URI = "http://id.nlm.nih.gov/mesh/"

_WRITTEN_ID = re.compile(rf"(?:https?://\S+/|mesh:)?({ID_PATTERN})(?::.*)?", re.IGNORECASE)
_WRITTEN_CONCEPT = re.compile(
    _WRITTEN_ID.pattern.replace(ID_PATTERN, CONCEPT_PATTERN), re.IGNORECASE
)
_URI = re.compile(r"[a-z][a-z0-9+.-]*://\S+|urn:\S+", re.IGNORECASE)


def descriptor_id(text: str) -> str | None:
    """The MeSH id, if the text is one: bare, or as a URI, ``MESH:id`` or ``id:name``."""
    found = _WRITTEN_ID.fullmatch(text)
    return found[1].upper() if found else None


def concept_id(text: str) -> str | None:
    """As ``descriptor_id``, for a supplementary concept."""
    found = _WRITTEN_CONCEPT.fullmatch(text)
    return found[1].upper() if found else None


def bare_id(text: str) -> str:
    """An id as a vocabulary holds it: without Annif's angle brackets, and MeSH's as a D number."""
    text = text.strip()
    text = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    return descriptor_id(text) or text


def is_uri(text: str) -> bool:
    return bool(_URI.fullmatch(text))


def uri_of(ui: str) -> str:
    """NLM's URI for a MeSH id. Any other id is returned as it is."""
    return MESH_URI + ui if descriptor_id(ui) == ui else ui
