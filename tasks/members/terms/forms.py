"""The forms in which a word of the text equals a word of a term."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from tasks.base.arrays import Ints
from tasks.base.lexicon import Lexicon
from tasks.text.stems import stems_of

# Not the features' stop words, which would lose "Vitamin A", "Protein S" and "Down Syndrome".
CONNECTIVES = frozenset({"and", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"})

# A pattern that starts with its letters is found much sooner than one that starts by looking back.
_SPELLINGS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"ies$(?<=\w\wies)", "y"),
        (r"es$(?:(?<=sses)|(?<=xes)|(?<=[cs]hes))", ""),
        (r"s$(?<=\w\w[^\Wsui]s)", ""),
        (r"[ao]e(?=\w\w)", "e"),
        (r"our(?<=\w\w\wour)(?=$|al$)", "or"),
        (r"is(?<=\w\w\wis)(?=ation$|ed$|ing$)", "iz"),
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


_FORMS = {stem: partial(forms_of, stem=stem) for stem in (False, True)}


def form_numbers(forms: Lexicon, words: Sequence[str], stem: bool) -> Ints:
    """The number of each word's form among ``forms``, or ``UNKNOWN``."""
    return forms.lookup_words(words, _FORMS[stem])


# Several members ask for the forms of the same batch's words.
@lru_cache(maxsize=2)
def _forms(words: tuple[str, ...], stem: bool) -> tuple[str, ...]:
    return tuple(stems_of(_forms(words, False)) if stem else singulars_of(words))
