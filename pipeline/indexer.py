"""MeSH headings for citations, from Python."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Self

import pyarrow as pa

from pipeline.indexed_batch import IndexedBatch
from pipeline.models import ModelName, is_starter, model_title, open_model
from pipeline.suggestion import Suggestion
from tasks.base.batch import Batch
from tasks.base.citation import Citation
from tasks.base.errors import OldModelWarning
from tasks.base.predictions import Predictions
from tasks.model.batching import CitationLike, citations_of, in_batches, indexed_citations_of
from tasks.model.choice import Cutoff
from tasks.model.model import Model
from tasks.model.workers import map_in_order

STALE_YEARS = 5
"""A citation is too new for a model if it is more years than this after its training."""


class Indexer:
    """Suggests headings with a saved model. Threads may share one."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def load(cls, path: ModelName = None) -> Self:
        """``path`` is a model folder, a run's ``latest``, the work folder above, or ``"starter"``.

        Without one it is ``runs/latest``, or the starter if that is missing or the sample's.
        """
        return cls(open_model(path))

    @property
    def name(self) -> str:
        """Which model answers: "the starter model", or "the model in" its folder."""
        return model_title(self.model)

    def suggest(
        self,
        citations: CitationLike | Iterable[CitationLike],
        *,
        limit: int | None = None,
        threshold: float | None = None,
        system: str | None = None,
        parts: bool = True,
    ) -> list[Suggestion]:
        """One suggestion for each citation, in order.

        A citation is a ``Citation``, a mapping with a ``title`` or ``abstract``, or a string. The
        headings are those that ``system`` assigns or, given a ``threshold``, all that score at
        least that. ``limit`` then keeps the best. Without ``parts`` the same headings come sooner,
        but with no stars, subheadings, publication types or substances.
        """
        return list(
            self.stream(citations, limit=limit, threshold=threshold, system=system, parts=parts)
        )

    def stream(
        self,
        citations: CitationLike | Iterable[CitationLike],
        *,
        limit: int | None = None,
        threshold: float | None = None,
        system: str | None = None,
        parts: bool = True,
        workers: int = 1,
    ) -> Iterator[Suggestion]:
        """As ``suggest``, in constant memory, and in several processes when ``workers`` > 1."""
        job = partial(
            _index, self.model, self.model.system(system), Cutoff(limit, threshold), parts
        )
        given = self._warning_of_newer(citations_of(citations, _warn_of_unread_keys))
        done = map_in_order(job, in_batches(given), workers)
        return (one for batch, indexed in done for one in indexed.suggestions(batch))

    def _warning_of_newer(self, citations: Iterable[Citation]) -> Iterator[Citation]:
        last = self.model.last_year
        for citation in citations:
            if last and (citation.year or 0) > last + STALE_YEARS:
                warnings.warn(
                    f"Some citations are much newer than {self.name}, which learned from nothing "
                    f"after {last} and will miss newer subjects; train a newer one with "
                    f"--config current{'' if is_starter(self.model) else ', or use the starter'}.",
                    OldModelWarning,
                    stacklevel=2,
                )
                last = None
            yield citation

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

    def learn(
        self,
        citations: os.PathLike[str]
        | Suggestion
        | CitationLike
        | Iterable[CitationLike | Suggestion],
        output: str | os.PathLike[str],
    ) -> Self:
        """An indexer on a new model, in the new folder ``output``, that has learned from these too.

        They are a file's path, or citations with ``mesh``, or suggestions, of which only those that
        are ``reviewed`` count. ``model.history[-1]`` has the counts and the estimated gain.
        """
        from tasks.corpus.reading import read_citations
        from tasks.model.learning.learn import learn

        resolver = self.model.resolver()
        if isinstance(citations, str | os.PathLike):
            path = Path(citations).expanduser()
            given = read_citations(path, resolver=resolver, details=False, parts=True)
        else:
            given = map(resolver.resolve_record, indexed_citations_of(citations))
        taught = learn(self.model, given, output, resolver)
        for warning in filter(None, [resolver.warning(), resolver.parts_warning()]):
            warnings.warn(warning, stacklevel=2)
        return type(self)(taught)

    def upgrade(self, vocabulary: str | os.PathLike[str], output: str | os.PathLike[str]) -> Self:
        """An indexer on this model moved to a ``vocabulary`` file, in the new folder ``output``.

        ``model.history[-1]`` lists what changed.
        """
        from tasks.model.upgrade import upgrade

        return type(self)(upgrade(self.model, vocabulary, output))

    def choose(
        self, citations: Sequence[Citation], predictions: Predictions, batch: Batch
    ) -> list[Suggestion]:
        """Suggestions from the default system's predictions, which the caller has already made."""
        indexed = IndexedBatch.of(self.model, batch, predictions, Cutoff(), predictions)
        return indexed.suggestions(citations)


def _warn_of_unread_keys(notice: str) -> None:
    if "Not read:" in notice:
        warnings.warn(notice, stacklevel=2)


def _index(
    model: Model, system: str, cutoff: Cutoff, parts: bool, citations: pa.Table
) -> IndexedBatch:
    batch = model.batch(citations)
    made = model.predict(batch, system, *[model.default] * bool(model.record_parts))
    return IndexedBatch.of(model, batch, made[system], cutoff, made.get(model.default), parts)
