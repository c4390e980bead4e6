"""Corrects the probabilities of one kind of label by the model's errors on taught citations."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import (
    Array,
    Flags,
    Floats,
    SparseRows,
    distinct,
    gather_runs,
    owners,
    positions_in,
    require,
)
from tasks.base.counts import found_in
from tasks.io.arrays import load_array, save_arrays
from tasks.model.learning.similar import Similar
from tasks.model.learning.weights import PRIOR, Candidates, Weights
from tasks.record.rows import from_keys, logit, summed_runs

UNCONDITIONAL = np.iinfo(np.int32).max
"""As ``per_subject``, where every label may go with every citation."""

_SUPPORT_PRIOR, _DAMPING, _OVERALL_DAMPING = 0.1, 0.08, 1.5
_LEAST_VOTE = 0.08
_MOST_FITTED, _AT_ONCE = 4000, 256


class Guess(NamedTuple):
    """Some citations' labels of one kind, before or after correction."""

    scores: SparseRows
    """Citations × labels: probabilities."""
    assigned: Flags
    subjects: SparseRows
    """Citations × what they may have labels for, as a pair's subject is its descriptor."""

    def take(self, rows: Array) -> "Guess":
        entries = gather_runs(self.scores.offsets, rows)[1]
        return Guess(self.scores.take(rows), self.assigned[entries], self.subjects.take(rows))

    def where(self, keep: Flags) -> "Guess":
        return Guess(self.scores.where(keep), self.assigned[keep], self.subjects)


@dataclass(frozen=True)
class Correction:
    past: SparseRows
    """Taught citations × labels: the probabilities that they got, and 0 for a missed label."""
    right: Flags
    """For each of those entries."""
    subjects: SparseRows
    """Taught citations × the subjects of which they tell."""
    per_subject: int
    """A label's subject is its column divided by this."""
    floor: float
    """The probability of a label that the model does not score."""
    weights: Weights

    @classmethod
    def fit(
        cls, guess: Guess, gold: SparseRows, others: Similar, per_subject: int, floor: float
    ) -> tuple[Self, Candidates]:
        """With the candidates that it was fitted on, each described without its own citation."""
        guess = guess.where(_has_subject(guess.scores, guess.subjects, per_subject))
        gold = gold.where(_has_subject(gold, guess.subjects, per_subject))
        keys = distinct(np.append(guess.scores.entry_keys, gold.entry_keys))
        past = from_keys(keys, guess.scores.values_at(keys), gold.height, gold.width)
        made = cls(past, found_in(past, gold), guess.subjects, per_subject, floor, Weights())
        known = np.flatnonzero(guess.subjects.lengths)
        known = known[:: 1 + len(known) // _MOST_FITTED]
        candidates = Candidates.stack(
            [
                made._candidates(guess.take(rows), others.take(rows), gold.take(rows))
                for rows in np.array_split(known, 1 + len(known) // _AT_ONCE)
            ]
        )
        return replace(made, weights=Weights.fit(candidates)), candidates

    def apply(self, guess: Guess, similar: Similar) -> Guess:
        """A citation that was itself taught gets just the labels that it was taught with."""
        same = np.flatnonzero(similar.same >= 0)
        own = self.past.where(self.right).take(similar.same[same]) if len(same) else None
        taught = same[own.entry_rows] * guess.scores.width + own.columns if own else same
        found = self._candidates(guess, similar, None, taught)
        values, assigned = self.weights.decide(found)
        if own:
            told = np.maximum(similar.same, 0)
            is_told = _has_subject(found.scores, self.subjects.take(told), self.per_subject)
            is_told &= similar.same[found.scores.entry_rows] >= 0
            is_right = positions_in(found.scores.entry_keys, taught)[1]
            values = np.where(is_told, 0.95 * is_right + 0.05 * values, values)
            assigned = np.where(is_told, is_right, assigned)
        return Guess(found.scores._replace(values=values.astype("f4")), assigned, guess.subjects)

    def _candidates(
        self, guess: Guess, similar: Similar, gold: SparseRows | None, more: Array | None = None
    ) -> Candidates:
        """The guessed labels and those of similar citations. ``gold`` is for taught citations."""
        given, near = guess.scores, similar.neighbours
        near = near._replace(values=near.values**2).where(similar.relevance[near.entry_rows] > 0)
        offsets, entries = gather_runs(self.past.offsets, near.columns)
        pairs = owners(offsets)
        seen = near.entry_rows[pairs].astype(np.int64) * given.width + self.past.columns[entries]
        wanted = np.append(given.entry_keys, np.zeros(0, np.int64) if more is None else more)
        keys, places = np.unique(np.append(seen, wanted), return_inverse=True)
        weights, before = near.values[pairs], self.past.values[entries]
        votes, expected, variance = (
            np.bincount(places[: len(seen)], weights * figure, len(keys))
            for figure in (self.right[entries], before, before * (1 - before))
        )
        every = from_keys(keys, given.values_at(keys), given.height, given.width)
        told = self.subjects.take(near.columns)
        support = summed_runs(told._replace(values=near.values[told.entry_rows]), near.offsets)
        support_of = support.values_at(_subject_keys(every, support, self.per_subject))
        shares = np.array([votes, votes - expected]) / (support_of + _SUPPORT_PRIOR)

        keep = shares[1] > _LEAST_VOTE
        keep[places[len(seen) :]] = True
        keep &= _has_subject(every, guess.subjects, self.per_subject)
        scores, (vote, error) = every.where(keep), shares[:, keep]
        is_missed = ~found_in(scores, given)
        start = np.where(is_missed, self.floor, scores.values)
        right = found_in(scores, gold) if gold else np.zeros(len(start), bool)
        evidence = {
            "bias": np.ones(len(start)),
            "log_odds": _log_odds(start),
            "missed": is_missed,
            "near_error": _log_odds(start + error) - _log_odds(start),
            "near_step": (votes - expected)[keep] / (variance[keep] + _DAMPING),
            "vote": vote,
            "missed_vote": is_missed * vote,
            **self._overall(scores, right, left_out=gold is not None),
        }
        table = np.column_stack([evidence[name] for name in PRIOR]).astype(np.float32)
        return Candidates(
            scores._replace(values=start.astype(np.float32)),
            found_in(scores, given.where(guess.assigned)),
            similar.relevance[scores.entry_rows],
            table,
            right,
            gold.lengths if gold else np.zeros(given.height, np.int64),
        )

    def _overall(self, scores: SparseRows, right: Flags, left_out: bool) -> dict[str, Array]:
        """How each label fared in all the taught citations, less the entry's own if left out."""
        labels, totals = self._totals
        places, found = positions_in(scores.columns, labels)
        sums = totals[:, np.where(found, places, -1)]
        if left_out:
            sums = np.maximum(sums - _tallies(scores.values, right), 0)
        uses, hits, expected, variance = sums
        return {
            "step": (hits - expected) / (variance + _OVERALL_DAMPING),
            "ratio": np.log((uses + 1) / (expected + 1)),
            "never": (uses < 0.5) * np.log1p(expected),
        }

    @cached_property
    def _totals(self) -> tuple[Array, Array]:
        """The labels that occur, and their sums of ``_tallies``, with zeros in a last column."""
        labels, places = np.unique(self.past.columns, return_inverse=True)
        figures = _tallies(self.past.values, self.right)
        return labels, np.array([np.bincount(places, one, len(labels) + 1) for one in figures])

    def save(self, folder: Path) -> None:
        self.past.save(folder / "past")
        self.subjects.save(folder / "subjects")
        save_arrays(folder, right=self.right, weights=self.weights.values)
        save_arrays(
            folder, figures=np.array([self.per_subject, self.floor, self.weights.threshold])
        )

    @classmethod
    def load(cls, folder: Path, taught: int) -> Self:
        past, subjects = (SparseRows.load(folder / name, taught) for name in ("past", "subjects"))
        right, weights = load_array(folder, "right"), load_array(folder, "weights")
        per_subject, floor, threshold = load_array(folder, "figures").tolist()
        is_sized = (right.shape, weights.shape) == (past.values.shape, (len(PRIOR),))
        require(is_sized and per_subject >= 1, "its corrections' sizes disagree")
        return cls(past, right, subjects, int(per_subject), floor, Weights(weights, threshold))


def whole_citations(known: Flags) -> SparseRows:
    """The ``subjects`` of an unconditional kind of label: one for each of these citations."""
    return from_keys(np.flatnonzero(known), np.ones(known.sum()), len(known), 1)


def _tallies(probabilities: Floats, right: Flags) -> Array:
    """For each entry: whether it is right, and also scored; its probability; and its variance."""
    scored = probabilities > 0
    return np.array([right, right & scored, probabilities, probabilities * (1 - probabilities)])


def _subject_keys(labels: SparseRows, subjects: SparseRows, per_subject: int) -> Array:
    return labels.entry_rows.astype(np.int64) * subjects.width + labels.columns // per_subject


def _has_subject(labels: SparseRows, subjects: SparseRows, per_subject: int) -> Flags:
    return positions_in(_subject_keys(labels, subjects, per_subject), subjects.entry_keys)[1]


def _log_odds(probabilities: Array) -> Floats:
    return logit(np.clip(probabilities, 0.003, 0.997))
