"""A citation's text as models and training see it: no markup, rights notice or placeholder."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from tasks.base.citation import Citation, citation_table
from tasks.corpus.markup import without_markup, without_residue
from tasks.corpus.rights import without_rights

_TEXT = r"(?:english\ )?(?:abstracts?|summary|title|description)"
_AT_HAND = r"(?:available|provided|given|found|present|supplied|submitted|included|required)"
_PLACEHOLDER = re.compile(
    rf"""[-–—.?\s]*+ | \W*+(?:
      # "Na" is sodium.
      (?-i:NA|na|NaN|nan|NAN) | n/a | n\.\ ?a | null | none | nil | (?<=\#)[a-z/0]+[!?]
      | untitled | abstract | missing | unknown | unavailable | international\ audience
      | not\ (?:applicable|{_AT_HAND}) | none\ {_AT_HAND}
      | (?:(?:abstract|summary)\W++)?(?:
          (?:there\ is\ |this\ \w+\ (?:has|contains)\ )?no\ {_TEXT}
          (?:\ (?:is|was))?(?:\ {_AT_HAND})?
        | (?:an?\ |the\ )?{_TEXT}\W++(?:(?:is|was)\ )?(?:not\ {_AT_HAND}|unavailable|missing|n/?a)
        | this\ \w+\ does\ not\ (?:have|contain|include)\ an\ abstract
        | without\ {_TEXT}
      )(?:\ (?:for|in)\ (?:this\ \w+|english)(?:\ so\ a\ preview\ .*)?)?
      | (?:click\ to\ (?:in|de)crease\ image\ size\ ?)+
      | (?:figure|formula|image|table):\ see\ text
    )\W*+""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_PLACEHOLDER = 250


def is_placeholder(text: str) -> bool:
    """Whether it stands for a missing value, as ``NA`` and ``[No abstract available]`` do."""
    return len(text) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(text) is not None


def clean_title(title: str) -> str:
    """A title that mentions copyright is about it, so notices are not looked for."""
    if "&" in title or "<" in title:
        title = without_markup(title)
    return "" if len(title) < 40 and is_placeholder(title) else title


def clean_abstract(abstract: str) -> str:
    if "&" in abstract or ("<" in abstract and ">" in abstract):
        abstract = without_markup(abstract)
    if "_" in abstract or "\\" in abstract:
        abstract = without_residue(abstract)
    abstract = without_rights(abstract)
    return "" if is_placeholder(abstract) else abstract


def cleaned(citation: Citation) -> Citation:
    """A copy with clean text, or the citation itself if it is clean already."""
    title, abstract = clean_title(citation.title or ""), clean_abstract(citation.abstract or "")
    if title == citation.title and abstract == citation.abstract:
        return citation
    return replace(citation, title=title, abstract=abstract)


def cleaned_table(citations: Sequence[Citation]) -> pa.Table:
    """The table that a model takes."""
    return citation_table([cleaned(one) for one in citations])
