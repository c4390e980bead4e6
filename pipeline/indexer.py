"""MeSH headings for citations, from Python."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Self

import pyarrow as pa

from pipeline.suggestion import Heading, Suggestion
from tasks.base.arrays import Flags
from tasks.base.batch import Batch
from tasks.base.citation import Citation
from tasks.base.lexicon import UNKNOWN
from tasks.base.predictions import Predictions
from tasks.corpus.cleaning import cleaned_table
from tasks.model.batching import CitationLike, citations_of, in_batches
from tasks.model.choice import Chosen, Cutoff
from tasks.model.model import Model
from tasks.model.workers import map_in_order


class Indexer:
    """Suggests headings with a saved model. Threads may share one."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """``path`` is a model folder, a run's ``latest``, or the work folder above that."""
        return cls(Model.open(path))

    def suggest(
        self,
        citations: CitationLike | Iterable[CitationLike],
        *,
        limit: int | None = None,
        threshold: float | None = None,
        system: str | None = None,
    ) -> list[Suggestion]:
        """One suggestion for each citation, in order.

        A citation is a ``Citation``, a mapping with a ``title`` or ``abstract``, or a string. The
        headings are those that ``system`` assigns or, given a ``threshold``, all that score at
        least that. ``limit`` then keeps the best.
        """
        return list(self.stream(citations, limit=limit, threshold=threshold, system=system))

    def stream(
        self,
        citations: CitationLike | Iterable[CitationLike],
        *,
        limit: int | None = None,
        threshold: float | None = None,
        system: str | None = None,
        workers: int = 1,
    ) -> Iterator[Suggestion]:
        """As ``suggest``, in constant memory, and in several processes when ``workers`` > 1."""
        job = partial(_index, self.model, self.model.system(system), Cutoff(limit, threshold))
        done = map_in_order(job, in_batches(citations_of(citations, _warn_of_unread_keys)), workers)
        return (one for batch, result in done for one in self._suggestions(batch, *result))

    def table(
        self,
        citations: CitationLike | Iterable[CitationLike],
        *,
        limit: int | None = None,
        threshold: float | None = None,
        system: str | None = None,
        workers: int = 1,
    ) -> pa.Table:
        """As ``stream``, in one table with a row for each citation, as Parquet output has it."""
        from pipeline.output.parquet import suggestion_table

        found = self.stream(
            citations, limit=limit, threshold=threshold, system=system, workers=workers
        )
        return suggestion_table(found, self.model.record_parts)

    def choose(
        self,
        citations: Sequence[Citation],
        predictions: Predictions,
        batch: Batch | None = None,
        *,
        limit: int | None = None,
        threshold: float | None = None,
    ) -> list[Suggestion]:
        """Suggestions from predictions that the caller had ``model`` make for these citations."""
        batch = batch or self.model.batch(cleaned_table(citations))
        return self._suggestions(citations, *_chosen(batch, predictions, Cutoff(limit, threshold)))

    def _suggestions(
        self, citations: Sequence[Citation], chosen: Chosen, unreadable: Flags
    ) -> list[Suggestion]:
        ids, names = self.model.headings.entries, self.model.vocabulary.names
        # Through text, each score is the shortest decimal that gives back its 32 bits.
        scores = map(float, chosen.headings.values.astype(str).tolist())
        columns = chosen.headings.columns.tolist()
        found = [Heading(ids[c], names[c], score) for c, score in zip(columns, scores, strict=True)]
        spans = pairwise(chosen.headings.offsets.tolist())
        commonest = self.model.commonest_heading
        return [
            Suggestion(
                citation,
                found[start:stop],
                commonest if best == UNKNOWN or foreign else ids[best],
                foreign,
            )
            for citation, (start, stop), best, foreign in zip(
                citations, spans, chosen.best, unreadable.tolist(), strict=True
            )
        ]


def _warn_of_unread_keys(notice: str) -> None:
    if "Not read:" in notice:
        warnings.warn(notice, stacklevel=2)


def _index(model: Model, system: str, cutoff: Cutoff, citations: pa.Table) -> tuple[Chosen, Flags]:
    batch = model.batch(citations)
    return _chosen(batch, model.predict(batch, system)[system], cutoff)


def _chosen(batch: Batch, predictions: Predictions, cutoff: Cutoff) -> tuple[Chosen, Flags]:
    """Each citation's headings, and whether it has words that the model cannot read."""
    return Chosen.of(cutoff.apply(predictions, batch.readable)), batch.unreadable
