"""The peers' stored suggestions as ``Predictions``, and the choices made on validation data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks.peers.workers.exchange import LIMIT, SOURCES, URI, read_lines, read_suggestions
from tasks.base.arrays import SparseRows, offsets_of, owners
from tasks.base.counts import Counts
from tasks.base.predictions import Predictions
from tasks.mesh.vocabulary import Vocabulary
from tasks.scoring.curves import best_threshold
from tasks.scoring.gold import Gold

_LIMITS = (5, 8, 10, 12, 15, 18, 20, 25, 30, 50, LIMIT)


class HeldOut:
    """An exported split, or those of its citations that are among ``only``."""

    def __init__(self, folder: Path, split: str, only: set[str] | None = None) -> None:
        self.folder, self.split = folder, split
        documents = list(read_lines(folder / f"{split}.jsonl"))
        self.exported = len(documents)
        documents = [one for one in documents if only is None or one["document_id"] in only]
        self.ids = [document["document_id"] for document in documents]
        mesh = [[one["uri"].removeprefix(URI) for one in doc["subjects"]] for doc in documents]
        vocabulary = Vocabulary.load(folder / "vocabulary.parquet")
        self.gold = Gold.of(vocabulary, pa.table({"mesh": pa.array(mesh, pa.list_(pa.string()))}))

    def suggestions(self, peer: str) -> Predictions:
        stored, headings = read_suggestions(self.folder, peer, self.split), self.gold.headings
        scored = [stored[id_] for id_ in self.ids]
        rows = owners(offsets_of([len(one) for one in scored]))
        columns = headings.lookup([ui for one in scored for ui in one])
        scores = np.array([score for one in scored for score in one.values()])
        unassigned = np.zeros(len(rows), bool)
        return Predictions.from_entries(headings, len(scored), rows, columns, scores, unassigned)


class Cut(NamedTuple):
    """How a peer's users turn suggestions into headings."""

    threshold: float
    limit: int

    def apply(self, suggested: Predictions) -> Predictions:
        assigned = (suggested.scores.values >= self.threshold) & (suggested.ranks() < self.limit)
        return Predictions(suggested.headings, suggested.scores, assigned)

    def counts(self, gold: Gold, suggested: Predictions) -> Counts:
        return Counts.by_heading(self.apply(suggested).decisions, gold.matrix)


def best_cut(gold: Gold, suggested: Predictions) -> Cut:
    """The cut with the best micro-F."""
    ranks = suggested.ranks()
    cuts = [Cut(best_threshold(gold, suggested.where(ranks < limit)), limit) for limit in _LIMITS]
    return max(cuts, key=lambda cut: float(cut.counts(gold, suggested).pooled.f))


def best_macro_cut(gold: Gold, suggested: Predictions) -> Cut:
    """The threshold with the best macro-F, which is usually far lower."""
    thresholds = np.quantile(suggested.scores.values, np.linspace(0, 0.98, 50))
    cuts = [Cut(float(threshold), LIMIT) for threshold in thresholds]
    return max(cuts, key=lambda cut: float(cut.counts(gold, suggested).macro_f))


def weighted_mean(first: Predictions, second: Predictions, weight: float) -> Predictions:
    """``weight`` is the first's. A heading that a source did not suggest scores 0 there."""
    mean = weight * first.scores.to_scipy() + (1 - weight) * second.scores.to_scipy()
    merged = Predictions(first.headings, SparseRows.from_scipy(mean), np.zeros(mean.nnz, bool))
    return merged.where(merged.ranks() < LIMIT)


def best_weight(validation: HeldOut) -> float:
    """Bonsai's weight beside MLLM: what ``annif hyperopt`` seeks, here for micro-F."""
    bonsai, mllm = map(validation.suggestions, SOURCES)

    def micro_f(weight: float) -> float:
        mean = weighted_mean(bonsai, mllm, weight)
        cut = Cut(best_threshold(validation.gold, mean), LIMIT)
        return float(cut.counts(validation.gold, mean).pooled.f)

    return max((step / 20 for step in range(1, 20)), key=micro_f)
