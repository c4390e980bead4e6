"""The forms in which a word of the text equals a word of a term."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tasks.text.stems import stems_of

# Not the features' stop words, which would lose "Vitamin A", "Protein S" and "Down Syndrome".
CONNECTIVES = frozenset({"and", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"})

_SPELLINGS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"(?<=\w\w)ies$", "y"),
        (r"(?:(?<=ss)|(?<=x)|(?<=[cs]h))es$", ""),
        (r"(?<=\w\w[^\Wsui])s$", ""),
        (r"[ao]e(?=\w\w)", "e"),
        (r"(?<=\w\w\w)our(?=$|al$)", "or"),
        (r"(?<=\w\w\w)is(?=ation$|ed$|ing$)", "iz"),
        (r"sulph", "sulf"),
    )
]


def singulars_of(words: Sequence[str]) -> list[str]:
    """Without a plural ending, and in American spelling."""
    lines = "".join(f"{word}\n" for word in words)
    for pattern, replacement in _SPELLINGS:
        lines = pattern.sub(replacement, lines)
    return lines.split("\n")[:-1]


def forms_of(words: Sequence[str], stem: bool) -> Sequence[str]:
    return _forms(tuple(words), stem)


# Several members ask for the forms of the same batch's words.
@lru_cache(maxsize=2)
def _forms(words: tuple[str, ...], stem: bool) -> tuple[str, ...]:
    return tuple(stems_of(_forms(words, False)) if stem else singulars_of(words))
