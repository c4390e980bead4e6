"""Kernels that find where a citation mentions its descriptors, and the words around them."""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Floats, Ints, Offsets
from tasks.kernels.compiled import kernel

FIGURES = (
    "title_name",
    "text_name",
    "title_learned",
    "text_learned",
    "title_strength",
    "title_own_strength",
    "title_place",
    "mentions",
    "own_strength",
    "opening",
    "ending",
    "earliness",
    "lateness",
)
COMMON_WORDS = 2000
CONTEXT_WIDTH = 4 * COMMON_WORDS
"""A common word has a column as the word before, the word after, and near in abstract or title."""
_BEFORE, _AFTER, _NEAR, _NEAR_IN_TITLE = range(0, CONTEXT_WIDTH, COMMON_WORDS)
_REACH = 4
_MOST_MENTIONS = 5
_LEAST_STRENGTH = 0.15
_EDGE_WORDS = 35
_PRIOR_CITATIONS = 3


class Cues(NamedTuple):
    """Each descriptor's stems, as compressed rows."""

    offsets: Offsets
    words: Ints
    shares: Floats
    """The most that the stem makes up of one of the descriptor's terms."""
    together: Ints
    """The training citations with both."""
    citations: Ints
    """For each word, the training citations with it."""


@kernel
def weigh_tokens(
    text: Ints,
    title: int,
    cues: Cues,
    row: int,
    own: int,
    places: Ints,
    strengths: Floats,
    figures: Floats,
) -> None:
    """Fills each token's strength as a cue of one descriptor, and the first four ``FIGURES``.

    ``own`` is 1 for a training citation, whose own count is left out. ``places`` is all -1.
    """
    for cue in range(cues.offsets[row], cues.offsets[row + 1]):
        places[cues.words[cue]] = cue
    for at in range(len(text)):
        place = places[text[at]]
        strengths[at] = 0
        if place != -1:
            # A place below -1 marks a cue that has been met, so that it adds its share once.
            cue = place if place >= 0 else -2 - place
            places[text[at]] = -2 - cue
            learned = max(cues.together[cue] - own - 1, 0) / (
                cues.citations[text[at]] - own + _PRIOR_CITATIONS
            )
            strengths[at] = max(cues.shares[cue], learned)
            for zone in range(at >= title, 2):
                figures[zone] += cues.shares[cue] * (place >= 0)
                figures[2 + zone] = max(figures[2 + zone], learned)
    for cue in range(cues.offsets[row], cues.offsets[row + 1]):
        places[cues.words[cue]] = -1


@kernel
def place_mentions(strengths: Floats, totals: Floats, title: int, figures: Floats) -> float:
    """Fills the other ``FIGURES``, and returns the strength from which a token is a mention.

    ``totals`` sums each token's strengths over the citation's descriptors, so that a word which
    several of them could explain counts for less as each one's own.
    """
    size, least = len(strengths), _LEAST_STRENGTH
    for strength in strengths:
        least = max(least, strength / 2)
    for at, strength in enumerate(strengths):
        if strength == 0:
            continue
        own = strength * strength / totals[at]
        if at < title:
            figures[4] += strength
            figures[5] += own
            figures[6] = max(figures[6], (strength >= least) * (1 - at / title))
        else:
            figures[7] += strength
            figures[8] += own
            figures[9] += strength * (at < title + _EDGE_WORDS)
            figures[10] += strength * (at >= size - _EDGE_WORDS)
            place = (at - title + 0.5) / (size - title)
            figures[11] = max(figures[11], (strength >= least) * (1 - place))
            figures[12] = max(figures[12], (strength >= least) * place)
    return least


@kernel
def add_context(
    text: Ints, title: int, strengths: Floats, least: float, columns: Ints, filled: int
) -> int:
    """Appends the columns of the common words around the first mentions. Returns the new length."""
    start = mentions = 0
    while start < len(text) and mentions < _MOST_MENTIONS:
        if strengths[start] < least:
            start += 1
            continue
        low, high = (0, title) if start < title else (title, len(text))
        stop = start + 1
        while stop < high and strengths[stop] >= least:
            stop += 1
        for step in range(_REACH):
            for at, beside in ((start - 1 - step, _BEFORE), (stop + step, _AFTER)):
                if low <= at < high and 0 <= text[at] < COMMON_WORDS:
                    columns[filled] = text[at] + (_NEAR_IN_TITLE if at < title else _NEAR)
                    columns[filled + 1] = text[at] + beside
                    filled += 1 + (step == 0)
        start, mentions = stop, mentions + 1
    return filled


@kernel
def describe_mentions(
    words: Ints, bounds: Offsets, titles: Ints, first: Offsets, rows: Ints, cues: Cues, own: int
) -> tuple[Floats, Offsets, Ints]:
    """Entries × ``FIGURES``, and each entry's context columns as compressed rows.

    Citation ``c`` has the entries from ``first[c]``, whose descriptors are these ``rows`` of cues.
    """
    figures = np.zeros((len(rows), len(FIGURES)), np.float32)
    offsets = np.zeros(len(rows) + 1, np.int64)
    columns = np.empty(len(rows) * _MOST_MENTIONS * (2 * _REACH + 2) + 1, np.int32)
    # Unknown words are -1, which is the spare last place.
    places = np.full(len(cues.citations) + 1, -1, np.int32)
    for citation, title in enumerate(titles):
        text, start = words[bounds[citation] : bounds[citation + 1]], first[citation]
        strengths = np.empty((first[citation + 1] - start, len(text)), np.float32)
        totals = np.zeros(len(text), np.float32)
        for entry in range(start, first[citation + 1]):
            mine = strengths[entry - start]
            weigh_tokens(text, title, cues, rows[entry], own, places, mine, figures[entry])
            for at in range(len(text)):
                totals[at] += mine[at]
        for entry in range(start, first[citation + 1]):
            mine = strengths[entry - start]
            least = place_mentions(mine, totals, title, figures[entry])
            offsets[entry + 1] = add_context(text, title, mine, least, columns, offsets[entry])
    return figures, offsets, columns[: offsets[-1]]
