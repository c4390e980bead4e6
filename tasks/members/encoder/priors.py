"""What the head knows of the headings and the token vectors before it is trained."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.quantisation import rounded
from tasks.members.encoder.texts import Text

_LEAST_FOR_A_HEADING, _LEAST_FOR_A_BRANCH = 5, 30
"""A row is learned for each that has this many uses in the training split."""
_BRANCH_LEVELS = 3
_MOST_ROWS = 12


class Priors(NamedTuple):
    names: Array
    """Headings × dimensions: the direction of each encoded name, in int8."""
    token_scales: Floats
    token_shifts: Floats
    """With the scales, they give each dimension of normalised tokens mean 0 and variance 1."""
    counts: Floats
    """Each heading's training citations."""
    own_rows: Ints
    """For each heading, the learned rows that it adds to its name, padded with 0."""

    @classmethod
    def of(
        cls, names: Floats, sample: Sequence[Text], counts: Array, trees: Sequence[Sequence[str]]
    ) -> Self:
        """``sample`` holds the vectors of some training citations."""
        tokens = _normalised(np.concatenate([text.tokens for text in sample], dtype=np.float32))
        scales, names = 1 / (tokens.std(0) + np.float32(1e-3)), _normalised(names)
        directions, _ = rounded((names - names.mean(0)) * scales)
        shifts = -tokens.mean(0) * scales
        return cls(directions, scales, shifts, counts.astype(np.float32), _own_rows(counts, trees))


def _normalised(vectors: Floats) -> Floats:
    centred: Floats = vectors - vectors.mean(1, keepdims=True)
    centred /= centred.std(1, keepdims=True) + 1e-6
    return centred


def _own_rows(counts: Array, trees: Sequence[Sequence[str]]) -> Ints:
    """A rare heading has only the rows of its branches, such as C, C04 and C04.557."""
    branches = [{branch for tree in own for branch in _branches(tree)} for own in trees]
    uses: Counter[str] = Counter()
    for own, count in zip(branches, counts.tolist(), strict=True):
        uses.update(dict.fromkeys(own, count))
    numbers: dict[int | str, int] = {}
    rows = np.zeros((len(trees), _MOST_ROWS), np.int32)
    for column, own in enumerate(branches):
        keys: list[int | str] = [column] if counts[column] >= _LEAST_FOR_A_HEADING else []
        common = sorted(branch for branch in own if uses[branch] >= _LEAST_FOR_A_BRANCH)
        keys += sorted(common, key=len)
        for place, key in enumerate(keys[:_MOST_ROWS]):
            rows[column, place] = numbers.setdefault(key, len(numbers) + 1)
    return rows


def _branches(tree: str) -> list[str]:
    levels = tree.split(".")
    return [tree[:1], *(".".join(levels[: depth + 1]) for depth in range(_BRANCH_LEVELS))]
