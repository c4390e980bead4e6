"""How often each phrase, once found, was right in training."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Floats, Ints, Offsets, SparseRows, is_first, require
from tasks.io.arrays import load_array, save_arrays
from tasks.members.terms.phrases import Found, Phrases
from tasks.members.terms.search import KINDS

_PRIOR_WEIGHT = 2.0


class DistinctMatches(NamedTuple):
    """Each citation's distinct phrases, in order of heading, with their closest kinds."""

    keys: Offsets
    """The places in a citations × headings matrix."""
    phrases: Ints
    kinds: Ints

    @classmethod
    def of(cls, found: Found, phrases: Phrases) -> Self:
        width = len(phrases.first) - 1
        coded = (found.rows.astype(np.int64) * len(phrases) + found.phrases) * KINDS + found.kinds
        pairs, kinds = np.divmod(np.sort(coded), KINDS)
        closest = is_first(pairs)
        rows, seen = np.divmod(pairs[closest], len(phrases))
        keys = rows * width + phrases.columns[seen]
        return cls(keys, seen.astype(np.int32), kinds[closest].astype(np.int32))

    def right(self, gold: SparseRows) -> Flags:
        return gold.values_at(self.keys) > 0


@dataclass(frozen=True)
class PhrasePrecision:
    phrases: Phrases
    seen: Ints
    """Phrases × kinds: the training citations in which it was found."""
    right: Ints
    """Those of them that had its heading."""
    usual: Floats
    """Kinds × phrase lengths (1, 2, more): the share right, averaged over phrases."""

    @classmethod
    def of(cls, phrases: Phrases, seen: Ints, right: Ints) -> Self:
        sizes = _size_classes(phrases, np.arange(len(phrases)))
        usual = np.zeros((KINDS, 3), np.float32)
        for kind in range(KINDS):
            known = seen[:, kind] > 0
            shares = np.bincount(sizes[known], right[known, kind] / seen[known, kind], 3)
            usual[kind] = (shares + 0.5) / (np.bincount(sizes[known], minlength=3) + 1)
        return cls(phrases, seen, right, usual)

    def rate(
        self, matched: DistinctMatches, untried: Flags, own: Flags | None = None
    ) -> tuple[Array, Array]:
        """Each match's chance of being right, and on how many citations that rests.

        Training's counts are ignored for the ``untried``, whose heading it could not be given.
        ``own`` says which were right in training citations, so that their own counts are left out.
        """
        seen, right = self.seen[matched.phrases], self.right[matched.phrases]
        usual = self.usual.T[_size_classes(self.phrases, matched.phrases)]
        at = np.arange(len(seen)), matched.kinds
        if own is not None:
            seen[at] -= 1
            right[at] -= own
        seen[untried] = 0
        # A phrase that beats the usual share in other kinds of match probably does in this one.
        expected = seen * usual
        lift = (right.sum(1) - right[at] + 1) / (expected.sum(1) - expected[at] + 1)
        prior = np.minimum(usual[at] * lift, (1 + usual[at]) / 2)
        return (right[at] + _PRIOR_WEIGHT * prior) / (seen[at] + _PRIOR_WEIGHT), seen[at]

    def save(self, folder: Path) -> None:
        self.phrases.save(folder)
        save_arrays(folder, seen=self.seen, right=self.right, usual=self.usual)

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        phrases = Phrases.load(folder, headings)
        seen, right, usual = (load_array(folder, name) for name in ("seen", "right", "usual"))
        sized = seen.shape == right.shape == (len(phrases), KINDS) and usual.shape == (KINDS, 3)
        require(sized, "its counts do not match its phrases")
        return cls(phrases, seen, right, usual)


def _size_classes(phrases: Phrases, which: Array) -> Array:
    offsets = phrases.parts.offsets
    sizes: Array = np.minimum(offsets[which + 1] - offsets[which], 3) - 1
    return sizes
