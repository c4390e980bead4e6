"""The authors' keywords, as exports list them."""

import re
from collections.abc import Iterable

from tasks.corpus.entries import one_line
from tasks.corpus.formats import cells
from tasks.corpus.formats.own_output import own_keywords
from tasks.corpus.formats.ris_tags import Field
from tasks.corpus.heading_lists import has_qualifier

AUTHORS_OWNERS = (None, "NOTNLM", "NLM")
"""PubMed's other keywords are those of NASA's and other partners' indexers."""


def keywords_in_tags(fields: Iterable[Field]) -> list[str] | None:
    """From RIS tags. An export may leave keywords out, so none means unknown."""
    lists = (own_keywords(value) for tag, value in fields if tag == "KW")
    return _unless_headings([word for text in lists for word in re.split(r"[;\r\n]", text)])


def keywords_in_cell(value: object) -> list[str] | None:
    if isinstance(value, list):
        # OpenAlex's are objects, and come from its own classifier.
        if not all(isinstance(one, str) for one in value):
            return None
        return [word for one in value if (word := one_line(own_keywords(one)))]
    if not isinstance(value, str) or "openalex.org/" in value or len(value) > cells.MAX_VALUES:
        return None
    text = own_keywords(value).strip()
    if text == "[]":
        return []
    has_only_commas = not text.startswith("[") and not re.search(r"[;|\r\n]", text)
    return _unless_headings(cells.as_headings(text.replace(",", ";") if has_only_commas else text))


def _unless_headings(given: list[str]) -> list[str] | None:
    """Reference managers mix subject headings in, and then the authors' cannot be told apart."""
    words = list(filter(None, map(one_line, given)))
    has_headings = any(word[0] == "*" or has_qualifier(word) for word in words)
    return None if has_headings else words or None
