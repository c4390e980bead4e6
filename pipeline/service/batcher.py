"""Scores the requests that are waiting as one batch, which costs far less than each alone."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

from pipeline.indexer import Indexer
from pipeline.suggestion import Suggestion
from tasks.base.citation import Citation

# A long request goes in pieces, so that short ones are answered in between.
_PIECE = 64
_BATCH = 256
# Scoring takes memory by the word, so long texts go in smaller pieces and batches.
_CHARACTERS = 500_000


def in_pieces(citations: Iterable[Citation], size: int = _BATCH) -> Iterator[list[Citation]]:
    """Runs of at most ``size`` citations, which end early once they hold much text."""
    piece, characters = [], 0
    for citation in citations:
        piece.append(citation)
        characters += _length(citation)
        if len(piece) == size or characters >= _CHARACTERS:
            yield piece
            piece, characters = [], 0
    if piece:
        yield piece


def _length(citation: Citation) -> int:
    fields = sum(len(name) + len(value) for name, value in citation.fields)
    return len(citation.title) + len(citation.abstract) + fields


class _Job(NamedTuple):
    citations: Sequence[Citation]
    options: dict[str, Any]
    suggestions: Future[list[Suggestion]]


class Batcher:
    """A batch is the requests that came while the last one ran; none is delayed to fill it."""

    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer
        self._waiting: deque[_Job] = deque()
        self._worker = ThreadPoolExecutor(1, "batcher")

    async def suggest(
        self,
        citations: Sequence[Citation],
        limit: int | None = None,
        threshold: float | None = None,
        system: str | None = None,
        parts: bool = True,
    ) -> list[Suggestion]:
        """The same result as ``Indexer.suggest``."""
        system, suggestions = self._indexer.model.system(system), []
        options = {"limit": limit, "threshold": threshold, "system": system, "parts": parts}
        for piece in in_pieces(citations, _PIECE):
            job = _Job(piece, options, Future())
            self._waiting.append(job)
            self._worker.submit(self._score_waiting)
            suggestions += await asyncio.wrap_future(job.suggestions)
        return suggestions

    def _score_waiting(self) -> None:
        alike: dict[tuple[Any, ...], list[_Job]] = {}
        size = characters = 0
        while self._waiting and size < _BATCH and characters < _CHARACTERS:
            job = self._waiting.popleft()
            if job.suggestions.set_running_or_notify_cancel():
                alike.setdefault(tuple(job.options.values()), []).append(job)
                size += len(job.citations)
                characters += sum(map(_length, job.citations))
        for jobs in alike.values():
            self._score(jobs)

    def _score(self, jobs: Sequence[_Job]) -> None:
        citations = [citation for job in jobs for citation in job.citations]
        try:
            suggestions = iter(self._indexer.suggest(citations, **jobs[0].options))
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].suggestions.set_exception(error)
            else:
                # One client's citation must not fail the requests of others.
                for job in jobs:
                    self._score([job])
            return
        for job in jobs:
            job.suggestions.set_result(list(islice(suggestions, len(job.citations))))
