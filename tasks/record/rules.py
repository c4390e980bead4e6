"""What a vocabulary says about pairs: which are allowed, and which become another heading."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Flags
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.record.storage import lines_of, load_compressed, save_compressed


@dataclass(frozen=True)
class PairRules:
    descriptors: Headings
    """Those of which the vocabulary says."""
    qualifiers: Headings
    allowed: Flags
    """``descriptors`` × ``qualifiers``, and a last column, all false, for any other."""
    combinations: Mapping[str, str]

    @classmethod
    def of(
        cls,
        allowable: Mapping[str, Collection[str]] | None = None,
        combinations: Mapping[str, str] | None = None,
    ) -> Self:
        """``allowable`` gives descriptors' qualifiers; an empty list allows none.

        ``combinations`` maps a pair, as ``"D000005/Q000293"``, to the descriptor or pair that
        NLM writes in its place.
        """
        allowable, combinations = allowable or {}, combinations or {}
        pairs = [(one, qualifier) for one, own in allowable.items() for qualifier in own]
        # MeSH does not allow these, but they must be candidates to be replaced.
        replaced = (pair.partition("/")[::2] for pair in combinations)
        pairs += [pair for pair in replaced if pair[0] in allowable]
        descriptors, qualifiers = Headings(allowable), Headings(pair[1] for pair in pairs)
        allowed = np.zeros((len(descriptors), len(qualifiers) + 1), bool)
        rows = descriptors.lookup([pair[0] for pair in pairs])
        allowed[rows, qualifiers.lookup([pair[1] for pair in pairs])] = True
        return cls(descriptors, qualifiers, allowed, dict(sorted(combinations.items())))

    def restrict(self, allowed: Flags, descriptors: Sequence[str], qualifiers: Headings) -> None:
        """Overwrites the rows of descriptors × qualifiers of which the vocabulary says."""
        rows = self.descriptors.lookup(descriptors)
        told = rows != UNKNOWN
        allowed[told] = self.allowed[rows[told]][:, self.qualifiers.lookup(qualifiers.entries)]

    def save(self, path: Path) -> None:
        combinations = Lexicon(map("\t".join, self.combinations.items()))
        save_compressed(path, **{**vars(self), "combinations": combinations})

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_compressed(path)
        lines = lines_of(stored["combinations"])
        return cls(
            Headings(lines_of(stored["descriptors"])),
            Headings(lines_of(stored["qualifiers"])),
            stored["allowed"],
            dict(line.partition("\t")[::2] for line in lines),
        )
