"""The headings that the encoder scores: the best of the members that it needs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, distinct, gather_runs, offsets_of
from tasks.base.predictions import Predictions

FIGURES_A_MEMBER = 4
_LEAST_SCORE = 1e-3


class Candidates(NamedTuple):
    entries: SparseRows
    """A value is 1 for a heading that is known to be gold, and otherwise 0."""
    figures: Floats
    """Entries × figures: what each member says of the heading."""
    proposed: Array
    """False for a gold heading that is not among any member's best."""

    @classmethod
    def of(cls, inputs: Sequence[Predictions], limit: int, gold: SparseRows | None = None) -> Self:
        """Each member's best ``limit`` headings and, for training, the ``gold`` ones."""
        ranks = [given.ranks() for given in inputs]
        ranked = list(zip((given.scores for given in inputs), ranks, strict=True))
        best = np.concatenate([scores.entry_keys[rank < limit] for scores, rank in ranked])
        keys = distinct(np.append(best, gold.entry_keys) if gold else best)
        figures = []
        for scores, rank in ranked:
            values = scores.values.clip(_LEAST_SCORE, 1)
            table = np.zeros((len(values) + 1, FIGURES_A_MEMBER), np.float32)
            table[:-1] = np.column_stack(
                [
                    np.ones(len(values)),
                    2 * values,
                    np.log(values / _LEAST_SCORE) / 3,
                    4 / (rank + 4),
                ]
            )
            figures.append(table[scores.find(keys)])
        rows, columns = np.divmod(keys, len(inputs[0].headings))
        entries = SparseRows(
            offsets_of(np.bincount(rows, minlength=len(inputs[0]))),
            columns.astype(np.int32),
            gold.values_at(keys) if gold else np.zeros(len(keys), np.float32),
            len(inputs[0].headings),
        )
        return cls(entries, np.hstack(figures), np.isin(keys, best))

    @classmethod
    def stack(cls, parts: Sequence["Candidates"]) -> Self:
        entries, figures, proposed = zip(*parts, strict=True)
        return cls(SparseRows.stack(entries), np.concatenate(figures), np.concatenate(proposed))

    def take(self, rows: Array) -> "Candidates":
        _, entries = gather_runs(self.entries.offsets, rows)
        return Candidates(self.entries.take(rows), self.figures[entries], self.proposed[entries])

    def places(self, rows: Array) -> tuple[Array, Array]:
        """Citations × candidates, twice: the entries, padded with 0, and which are no padding."""
        starts, stops = self.entries.offsets[rows, None], self.entries.offsets[rows + 1, None]
        places = starts + np.arange((stops - starts).max())
        return places * (places < stops), places < stops
