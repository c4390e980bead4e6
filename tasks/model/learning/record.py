"""Corrects the rest of the record: stars, subheadings, publication types and substances."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Flags, SparseRows
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.mesh.vocabulary import Vocabulary
from tasks.model.learning import guesses
from tasks.model.learning.correction import UNCONDITIONAL, Correction, Guess
from tasks.model.learning.similar import Similar
from tasks.record.gold import GoldHeadings, known_in, part_of, qualifiers_of
from tasks.record.result import Record
from tasks.record.rows import from_keys

_LISTS = ("publication_types", "substances")
_FLOOR = 0.02
"""The model keeps to itself what it does not assign, so such a label may be fairly likely."""


@dataclass(frozen=True)
class TaughtRecord:
    corrections: Mapping[str, Correction]
    """For each part that a taught citation tells, and for the ``stars`` on pairs."""
    labels: Mapping[str, Headings]
    """The ``qualifiers``, and the ids in the two lists."""
    names: Mapping[str, str]
    """Of the supplementary concepts among those."""

    @classmethod
    def fit(
        cls,
        citations: pa.Table,
        record: Record,
        others: Similar,
        vocabulary: Vocabulary,
        name_of: Callable[[str], str],
    ) -> Self:
        """``record`` is the model's own, around the citations' gold headings."""
        used = qualifiers_of(pc.list_flatten(part_of(citations, "subheadings"))).to_pylist()
        own = record.subheadings.headings.entries if record.subheadings is not None else ()
        qualifiers = Headings([*vocabulary.qualifier_names, *used, *own])
        gold = GoldHeadings.of(citations, vocabulary.headings, qualifiers)
        pairs, stars = (guesses.as_pairs(gold.assigned, one) for one in (gold.pairs, gold.starred))
        major, corrections = gold.assigned.where(gold.major), {}

        def fit(part: str, guess: Guess, right: SparseRows, known: Flags, per: int) -> None:
            subjects = guess.subjects.where(known[guess.subjects.entry_rows])
            if len(subjects.columns):
                guess = guess._replace(subjects=subjects)
                corrections[part] = Correction.fit(guess, right, others, per, _FLOOR)[0]

        has_major, has_pairs = (
            known_in(part_of(citations, one)) for one in ("major", "subheadings")
        )
        fit("major", guesses.major_guess(record), major, has_major, 1)
        if has_pairs.any():
            told = pairs, gold.assigned.where(gold.pairs_known)
            guess = guesses.pairs_guess(record, vocabulary, qualifiers, told, others)
            fit("subheadings", guess, pairs, has_pairs, len(qualifiers))
            scored = pairs._replace(values=guess.scores.values_at(pairs.entry_keys))
            guess = guesses.stars_guess(record, qualifiers, scored, major)
            fit("stars", guess, stars, has_major & has_pairs, 1)

        labels = {"qualifiers": qualifiers}
        for part in _LISTS:
            if (known := known_in(lists := part_of(citations, part))).any():
                ids = Headings(pc.list_flatten(lists).to_pylist())
                usual = _usual(ids, ids.matrix(lists), int(known.sum()))
                given = guesses.list_of(record, part, vocabulary, usual)
                labels[part] = ids = ids.union(given.headings.entries)
                guess = guesses.list_guess(given, ids)[0]
                if part == "substances":
                    guess = guesses.given_headings(guess, ids.entries, vocabulary)
                fit(part, guess, ids.matrix(lists), known, UNCONDITIONAL)
        listed = (ui for part in _LISTS if part in labels for ui in labels[part].entries)
        names = {ui: name_of(ui) for ui in listed if ui not in vocabulary.headings.numbers}
        return cls(corrections, labels, names)

    def apply(self, record: Record, similar: Similar, vocabulary: Vocabulary) -> Record:
        made = self._with_stars(record, similar, vocabulary)
        types, substances = (
            self._list(record, part, similar, vocabulary)
            if part in self.corrections
            else getattr(record, part)
            for part in _LISTS
        )
        names = {**self.names, **record.names}
        return replace(made, publication_types=types, substances=substances, names=names)

    def _list(
        self, record: Record, part: str, similar: Similar, vocabulary: Vocabulary
    ) -> Predictions:
        given = guesses.list_of(record, part, vocabulary, self._usual[part])
        guess, ids = guesses.list_guess(given, self.labels[part])
        sure = guesses.given_headings(guess, ids, vocabulary) if part == "substances" else guess
        scores, assigned, _ = self.corrections[part].apply(sure, similar)
        headings = record.headings.scores
        chosen = scores.where(assigned & (headings.lengths > 0)[scores.entry_rows])
        rows, named = chosen.entry_rows, [ids[column] for column in chosen.columns.tolist()]
        keep, values = np.ones(len(named), bool), chosen.values
        if part == "substances":
            # A descriptor is listed only beside its heading, unless a person listed it.
            columns = vocabulary.headings.lookup(named)
            is_heading = headings.find(rows.astype(np.int64) * headings.width + columns) >= 0
            keep = (columns == UNKNOWN) | is_heading | (similar.same[rows] >= 0)
            own = guess.scores.values_at(chosen.entry_keys)
            values = np.where((columns != UNKNOWN) & (own > 0), own, values)
        used = Headings(named)
        entries = rows[keep], used.lookup(named)[keep], values[keep], keep[keep]
        return Predictions.from_entries(used, chosen.height, *entries)

    def _with_stars(self, record: Record, similar: Similar, vocabulary: Vocabulary) -> Record:
        headings, qualifiers = record.headings.scores, self.labels["qualifiers"]
        made, pairs = record, guesses.own_pairs(record, qualifiers)[0]
        if correction := self.corrections.get("major"):
            scores, assigned, _ = correction.apply(guesses.major_guess(record), similar)
            # NLM gives every citation a major topic.
            is_bare = (scores.where(assigned).lengths == 0) & (similar.same < 0)
            assigned |= is_bare[scores.entry_rows] & (scores.ranks() == 0)
            every = headings._replace(values=scores.values_at(headings.entry_keys))
            starred = found_in(headings, scores.where(assigned))
            made = replace(made, major=Predictions(vocabulary.headings, every, starred))
        if correction := self.corrections.get("subheadings"):
            guess = guesses.pairs_guess(record, vocabulary, qualifiers, self._pairs, similar)
            scores, assigned, _ = correction.apply(guess, similar)
            pairs = scores.where(assigned)
        elif record.subheadings is None:
            return made
        entries = guesses.as_entries(headings, pairs)
        subheadings = Predictions(qualifiers, entries, np.ones(len(entries.columns), bool))
        made = replace(made, subheadings=subheadings, starred=None)
        if made.major is None:
            return made
        guess = guesses.stars_guess(record, qualifiers, pairs, made.major.decisions)
        if correction := self.corrections.get("stars"):
            guess = correction.apply(guess, similar)
        return replace(made, starred=found_in(pairs, guess.scores.where(guess.assigned)))

    @cached_property
    def _pairs(self) -> tuple[SparseRows, SparseRows]:
        taught = self.corrections["subheadings"]
        return taught.past.where(taught.right), taught.subjects

    @cached_property
    def _usual(self) -> dict[str, Predictions]:
        return {
            part: _usual(self.labels[part], own.past.where(own.right), len(own.subjects.columns))
            for part, own in self.corrections.items()
            if part in _LISTS
        }

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for part, correction in self.corrections.items():
            correction.save(folder / part)
        labels = {name: own.entries for name, own in self.labels.items()}
        stored = {"parts": list(self.corrections), "labels": labels, "names": self.names}
        write_json(folder / "record.json", stored)

    @classmethod
    def load(cls, folder: Path, taught: int) -> Self:
        stored = read_json(folder / "record.json")
        corrections = {part: Correction.load(folder / part, taught) for part in stored["parts"]}
        labels = {name: Headings(ids) for name, ids in stored["labels"].items()}
        return cls(corrections, labels, stored["names"])


def _usual(labels: Headings, gold: SparseRows, citations: int) -> Predictions:
    """One row: the labels that are not rare, with their shares of the citations."""
    shares = gold.column_counts() / (citations + 1)
    common = np.flatnonzero(shares > _FLOOR)
    return Predictions(
        labels, from_keys(common, shares[common], 1, len(labels)), shares[common] >= 0.5
    )
