"""Moves a reranker to another vocabulary, in which a new heading is one that training never saw."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tasks.members.reranker.context import STATISTICS, Context, vocabulary_statistics
from tasks.members.reranker.relations import Relations
from tasks.members.terms.upgrade import phrases_of, untried_terms
from tasks.mesh.change import VocabularyChange

if TYPE_CHECKING:
    from tasks.members.reranker.member import Reranker

_WITHOUT_CITATIONS = {"named_share": 0.5, "trend": 0.25, "serial": -1}


def upgraded_reranker(old: "Reranker", change: VocabularyChange) -> "Reranker":
    corrections = old.corrections
    if corrections:
        past, entries = change.by_column(corrections.past)
        corrections = replace(corrections, past=past, right=corrections.right[entries])
    cooccurrence = change.by_row(change.by_column(old.relations.cooccurrence)[0])
    rarest = old.thresholds[np.argmin(old.context.frequencies)]
    return replace(
        old,
        headings=change.headings,
        covered=change.covered(old.covered),
        context=_context(old.context, change),
        relations=Relations.in_tree(change.vocabulary, cooccurrence),
        corrections=corrections,
        thresholds=change.values(old.thresholds, rarest),
    )


def _context(old: Context, change: VocabularyChange) -> Context:
    phrases = phrases_of(change.vocabulary, old.phrases.stem)
    former = dict(zip(STATISTICS, old.statistics, strict=True))
    statistics = {
        "frequency": change.sums(former["frequency"]),
        **{name: change.values(former[name], own) for name, own in _WITHOUT_CITATIONS.items()},
        **vocabulary_statistics(change.vocabulary),
    }
    return replace(
        old,
        headings=change.headings,
        statistics=np.array([statistics[name] for name in STATISTICS], np.float32),
        journal_headings=change.by_column(old.journal_headings)[0],
        # The trees learned what a heading's coverage means from the terms that it had.
        phrases=phrases.where(~untried_terms(phrases, old.phrases, change)),
    )
