"""How prominently a citation mentions each heading that it names."""

import numpy as np

from tasks.base.arrays import Array, Ints, Offsets
from tasks.base.batch import Tokens
from tasks.base.word_cache import lengths_of
from tasks.members.terms.phrases import Found, Phrases
from tasks.members.terms.search import ABSTRACT, TITLE

_LONGEST_ABBREVIATION = 6


def _abbreviation_uses(tokens: Tokens, rows: Ints, starts: Offsets, stops: Offsets) -> Array:
    """How often the word after each span recurs, if it looks like the span's abbreviation."""
    words = tokens.words.entries
    initials = np.fromiter((ord(word[0]) for word in words), np.int32, len(words))
    lengths = lengths_of(words)
    after = tokens.ids[np.minimum(stops, len(tokens.ids) - 1)]
    likely = (
        (stops < tokens.offsets[rows + 1])
        & (initials[after] == initials[tokens.ids[starts]])
        & (lengths[after] >= np.maximum(stops - starts - 1, 2))
        & (lengths[after] <= np.minimum(stops - starts + 2, _LONGEST_ABBREVIATION))
    )
    uses = np.zeros(len(rows))
    for span in np.flatnonzero(likely):
        text = tokens.ids[tokens.offsets[rows[span]] : tokens.offsets[rows[span] + 1]]
        uses[span] = np.count_nonzero(text == after[span]) - 1
    return uses


def describe_mentions(
    tokens: Tokens, found: Found, phrases: Phrases, keys: Offsets
) -> dict[str, Array]:
    """Evidence for each of ``keys``, which hold every place where a phrase was found."""
    rows, which, kinds, starts, stops = (part[found.kinds <= ABSTRACT] for part in found)
    columns, sizes = phrases.columns[which], stops - starts
    entries = np.searchsorted(keys, rows.astype(np.int64) * (len(phrases.first) - 1) + columns)
    begins = tokens.offsets[rows] + starts
    longest = np.zeros(len(tokens.ids), np.int32)
    for size in np.unique(sizes):
        longest[begins[sizes == size, None] + np.arange(size)] = size

    def greatest(values: Array) -> Array:
        result = np.zeros(len(keys), np.float32)
        np.maximum.at(result, entries, values.astype(np.float32))
        return result

    place = starts / np.diff(tokens.offsets)[rows]
    unnested = (longest[begins] == sizes) | (longest[begins + sizes - 1] == sizes)
    return {
        "mentions": np.bincount(entries, minlength=len(keys)),
        "unnested_mentions": np.bincount(entries, unnested, len(keys)),
        "unnested_title_mentions": np.bincount(entries, unnested & (kinds == TITLE), len(keys)),
        "earliness": greatest(1 - place),
        "lateness": greatest(place),
        "words": greatest(sizes),
        "by_name": greatest(which == phrases.first[columns]),
        "abbreviation_uses": greatest(_abbreviation_uses(tokens, rows, begins, begins + sizes)),
    }
