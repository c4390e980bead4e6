"""Kernels that find phrases, whose words may come in any order."""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Array, Ints, Offsets, SparseRows
from tasks.kernels.compiled import kernel
from tasks.text.ngrams import SKIPPED

# How closely a phrase's words stand together, from the best sign of its heading to the weakest.
TITLE, ABSTRACT, NEAR, APART = range(4)
KINDS = 4
_NEAR_WORDS = 5


class Anchored(NamedTuple):
    """For each word, the phrases in which it is the rarest."""

    offsets: Offsets
    phrases: Ints
    second_words: Ints
    """Each phrase's next rarest word, which rules most out. A lone word is its own."""


@kernel
def _holds(window: Ints, phrase: Ints) -> bool:
    for word in phrase:
        found = False
        for other in window:
            found |= other == word
        if not found:
            return False
    return True


@kernel
def find_phrases(
    text: Ints, offsets: Offsets, title_lengths: Ints, phrases: SparseRows, anchored: Anchored
) -> Array:
    """Rows of (citation, phrase, kind, first token, token after), one for each anchor in a text.

    ``phrases`` is phrases × words.
    """
    found, count = np.empty((1024, 5), np.int32), 0
    starts, anchored_phrases, second_words = anchored
    seen_in = np.full(phrases.width, -1, np.int32)
    for row in range(len(title_lengths)):
        tokens = text[offsets[row] : offsets[row + 1]]
        places, words = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int32)
        length = title = 0
        for place, word in enumerate(tokens):
            if word != SKIPPED:
                places[length], words[length] = place, word
                length += 1
                title += place < title_lengths[row]
            if word >= 0:
                seen_in[word] = row
        words = words[:length]
        for at, word in enumerate(words):
            if word < 0:
                continue
            low, high = (0, title) if at < title else (title, len(words))
            for anchor in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
                if seen_in[np.uint32(second_words[anchor])] != row:
                    continue
                phrase, whole = anchored_phrases[anchor], True
                for entry in range(phrases.offsets[phrase], phrases.offsets[phrase + 1]):
                    whole &= seen_in[phrases.columns[entry]] == row
                if not whole:
                    continue
                wanted = phrases.columns[phrases.offsets[phrase] : phrases.offsets[phrase + 1]]
                size, reach = len(wanted), len(wanted) + _NEAR_WORDS
                near = _holds(words[max(at - reach, low) : min(at + reach + 1, high)], wanted)
                kind, first, last = NEAR if near else APART, at, at
                for start in range(max(at - size + 1, low), min(at, high - size) + 1):
                    if _holds(words[start : start + size], wanted):
                        kind, first, last = (
                            TITLE if at < title else ABSTRACT,
                            start,
                            start + size - 1,
                        )
                if count == len(found):
                    found = np.concatenate((found, found))
                found[count, 0], found[count, 1], found[count, 2] = row, phrase, kind
                found[count, 3], found[count, 4] = places[first], places[last] + 1
                count += 1
    return found[:count]


@kernel
def phrase_coverage(
    text: Ints,
    offsets: Offsets,
    lengths: Offsets,
    phrases: SparseRows,
    first: Offsets,
    asked: SparseRows,
) -> Array:
    """For each entry of ``asked``, the best share of a phrase's weight in the text's first words.

    A heading's phrases run from ``first[heading]``; a citation has ``lengths[row]`` words read.
    """
    coverage = np.zeros(len(asked.columns), np.float32)
    seen_in = np.full(phrases.width, -1, np.int32)
    for row in range(len(lengths)):
        for word in text[offsets[row] : offsets[row] + lengths[row]]:
            if word >= 0:
                seen_in[word] = row
        for entry in range(asked.offsets[row], asked.offsets[row + 1]):
            heading = asked.columns[entry]
            for phrase in range(first[heading], first[heading + 1]):
                share = np.float32(0)
                for part in range(phrases.offsets[phrase], phrases.offsets[phrase + 1]):
                    share += phrases.values[part] * (seen_in[phrases.columns[part]] == row)
                coverage[entry] = max(coverage[entry], share)
    return coverage
