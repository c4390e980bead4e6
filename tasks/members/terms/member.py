"""The ``terms`` member: MeSH names and entry terms found in the title and abstract."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Ints, SparseRows, distinct, is_first
from tasks.base.batch import Batch, Tokens
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import Member
from tasks.members.reasons import Reasons
from tasks.members.terms.forms import forms_of
from tasks.members.terms.mentions import describe_mentions
from tasks.members.terms.phrases import Phrases
from tasks.members.terms.precision import DistinctMatches, PhrasePrecision
from tasks.members.terms.search import ABSTRACT, KINDS
from tasks.members.terms.unseen import UnseenHeadings
from tasks.members.terms.upgrade import upgraded_precision
from tasks.members.training import Training
from tasks.mesh.change import VocabularyChange

_LEAST_SCORE = 0.01


class Matches(NamedTuple):
    """Spans of tokens, counted from each citation's first, that name a heading."""

    rows: Ints
    columns: Ints
    starts: Ints
    stops: Ints


@dataclass
class Terms(Member):
    """Scores a heading by how often matches like its best one were right in training.

    Words match as singulars, which is precise, and as stems, which finds more.
    """

    headings: Headings
    singulars: PhrasePrecision
    stems: PhrasePrecision
    threshold: float
    unseen: UnseenHeadings

    def __post_init__(self) -> None:
        self.covered = np.arange(len(self.headings), dtype=np.int32)

    @classmethod
    def train(cls, training: Training) -> Self:
        data = training.data
        tokens, gold = data.tokens("train"), data.gold("train")
        singulars, stems = (
            _count_matches(Phrases.of(data.vocabulary, stem), tokens, gold)
            for stem in (False, True)
        )
        unseen = UnseenHeadings.of(data, gold.column_counts())
        return cls(data.headings, singulars, stems, training.settings.threshold, unseen)

    def upgraded(self, change: VocabularyChange) -> "Terms":
        forms = (upgraded_precision(form, change) for form in (self.singulars, self.stems))
        unseen = self.unseen.upgraded(change)
        return Terms(change.headings, next(forms), next(forms), self.threshold, unseen)

    def matches(self, tokens: Tokens) -> Matches:
        found = self.stems.phrases.find(tokens)
        rows, phrases, _, starts, stops = (part[found.kinds <= ABSTRACT] for part in found)
        return Matches(rows, self.stems.phrases.columns[phrases], starts, stops)

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        found = self.matches(batch.tokens)
        spans = np.column_stack([found.starts, found.stops])
        return {
            column: Reasons(spans=sorted(set(map(tuple, spans[found.columns == column].tolist()))))
            for column in np.intersect1d(found.columns, columns).tolist()
        }

    def knows(self, words: Sequence[str]) -> Flags:
        return self.singulars.phrases.words.lookup(forms_of(words, stem=False)) >= 0

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self.score(batch)

    def predict_left_out(self, batch: Batch, first_row: int, gold: SparseRows) -> Predictions:
        return self.score(batch, gold)

    def score(self, batch: Batch, own: SparseRows | None = None) -> Predictions:
        """Training citations come with their ``own`` headings, which then do not count."""
        tokens, forms = batch.tokens, {"singular": self.singulars, "stem": self.stems}
        found = {name: form.phrases.find(tokens) for name, form in forms.items()}
        matched = {name: DistinctMatches.of(found[name], forms[name].phrases) for name in forms}
        keys = distinct(np.concatenate([matches.keys for matches in matched.values()]))
        evidence = describe_mentions(tokens, found["stem"], self.stems.phrases, keys)
        rows, columns = np.divmod(keys, len(self.headings))
        evidence["premature"] = self.unseen.premature(batch.citations, rows, columns)
        untried = self.unseen.untried(batch.citations, rows, columns)
        for name, matches in matched.items():
            entries, right = np.searchsorted(keys, matches.keys), own and matches.right(own)
            chances, support = forms[name].rate(matches, untried[entries], right)
            best = _best_of_each(entries, chances)
            described = {
                "chance": chances,
                "support": support,
                "closeness": KINDS - matches.kinds,
            }
            for figure, values in described.items():
                evidence[f"{name}_{figure}"] = np.bincount(entries[best], values[best], len(keys))
        singular, stem = evidence["singular_chance"], evidence["stem_chance"]
        scores = np.where(singular > 0, singular, stem / 2)
        every = Predictions.from_entries(
            self.headings, len(tokens), rows, columns, scores, scores >= self.threshold, **evidence
        )
        return every.where(np.maximum(singular, stem) >= _LEAST_SCORE)

    def write(self, folder: Path) -> None:
        self.singulars.save(folder / "singulars")
        self.stems.save(folder / "stems")
        self.unseen.save(folder / "unseen")
        write_json(folder / "terms.json", {"threshold": self.threshold})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        forms = (
            PhrasePrecision.load(folder / name, len(headings)) for name in ("singulars", "stems")
        )
        threshold = float(read_json(folder / "terms.json")["threshold"])
        unseen = UnseenHeadings.load(folder / "unseen", len(headings))
        return cls(headings, next(forms), next(forms), threshold, unseen)


def _best_of_each(groups: Array, values: Array) -> Array:
    order = np.lexsort((-values, groups))
    best: Array = order[is_first(groups[order])]
    return best


def _count_matches(phrases: Phrases, tokens: Tokens, gold: SparseRows) -> PhrasePrecision:
    seen, right = np.zeros((2, len(phrases) * KINDS), np.int32)
    for start, part in tokens.slices():
        matched = DistinctMatches.of(phrases.find(part), phrases)
        cells = matched.phrases * KINDS + matched.kinds
        seen += np.bincount(cells, minlength=len(seen))
        right += np.bincount(
            cells[matched.right(gold.slice(start, start + len(part)))], minlength=len(seen)
        )
    return PhrasePrecision.of(phrases, seen.reshape(-1, KINDS), right.reshape(-1, KINDS))
