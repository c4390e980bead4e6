"""Headings as a search query for PubMed or for MEDLINE on Ovid."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Ovid reads these words as operators, and most punctuation as syntax, unless a name is quoted.
_NEEDS_QUOTES = re.compile(r"[^A-Za-z0-9 ,-]|\b(?:and|or|not|adj\d*|use)\b|^\d", re.IGNORECASE)


class QueryOptions(NamedTuple):
    require_all: bool = False
    """Whether a citation must carry every heading, and not just one."""
    explode: bool = True
    """Whether the headings below each one in the tree count too."""
    major: bool = False
    """Whether each must be a major topic."""


def pubmed_query(names: Iterable[str], options: QueryOptions) -> str:
    tag = ("majr" if options.major else "mh") + ("" if options.explode else ":noexp")
    terms = (f"{_quoted(name)}[{tag}]" for name in names)
    return (" AND " if options.require_all else " OR ").join(terms)


def ovid_query(names: Iterable[str], options: QueryOptions) -> str:
    prefix = "exp " * options.explode + "*" * options.major
    terms = (f"{prefix}{_quoted(name) if _NEEDS_QUOTES.search(name) else name}/" for name in names)
    return (" and " if options.require_all else " or ").join(terms)


def _quoted(name: str) -> str:
    """Neither language can escape a quotation mark."""
    return '"{}"'.format(name.replace('"', ""))


QUERIES: dict[str, Callable[[Iterable[str], QueryOptions], str]] = {
    "pubmed": pubmed_query,
    "ovid": ovid_query,
}
