"""The parts of a predicted record as guesses to correct, with a rough one where it has none.

A pair's column is its descriptor's times the number of qualifiers, plus its qualifier's.
"""

from collections.abc import Sequence

import numpy as np

from tasks.base.arrays import Array, Flags, SparseRows, distinct
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.base.predictions import Predictions
from tasks.mesh.vocabulary import Vocabulary
from tasks.model.learning.correction import Guess, whole_citations
from tasks.model.learning.similar import Similar
from tasks.record.result import Record, check_tags
from tasks.record.rows import from_keys, greatest, summed_runs
from tasks.record.usage import first_categories, in_category_d

_CATEGORIES, _AT_ONCE = 128, 1024
_LEAST_SHARE, _MOST_UNASSIGNED = 0.08, 0.25


def major_guess(record: Record) -> Guess:
    """Without the model's own, surer headings are likelier to be major, and the surest is."""
    headings = record.headings.scores
    can = ~check_tags(record.headings.headings, headings.columns)
    if record.major is not None:
        return Guess(record.major.scores, record.major.assigned, headings.where(can))
    scores = headings._replace(values=0.1 + 0.5 * headings.values.clip(0, 1)).where(can)
    return Guess(scores, scores.ranks() == 0, scores)


def as_pairs(headings: SparseRows, entries: SparseRows) -> SparseRows:
    """From the entries of ``headings`` × qualifiers, to citations × pairs."""
    columns = headings.columns[entries.entry_rows] * entries.width + entries.columns
    width = headings.width * entries.width
    return SparseRows(entries.offsets[headings.offsets], columns, entries.values, width)


def as_entries(headings: SparseRows, pairs: SparseRows) -> SparseRows:
    """The reverse of ``as_pairs``."""
    width = pairs.width // headings.width
    descriptors, qualifiers = np.divmod(pairs.entry_keys, width)
    keys = headings.find(descriptors) * width + qualifiers
    return from_keys(keys, pairs.values, len(headings.columns), width)


def own_pairs(record: Record, qualifiers: Headings) -> tuple[SparseRows, SparseRows]:
    """Citations × pairs: those that the model assigns, and those of them that it stars."""
    headings = record.headings.scores
    none = from_keys(np.zeros(0, np.int64), np.zeros(0), headings.height, 0)
    if record.subheadings is None:
        return (none._replace(width=headings.width * len(qualifiers)),) * 2
    stars = np.zeros_like(record.subheadings.assigned) if record.starred is None else record.starred
    pairs = Predictions(record.subheadings.headings, record.subheadings.scores, stars)
    pairs = pairs.reindex(qualifiers)
    return as_pairs(headings, pairs.scores), as_pairs(headings, pairs.decisions)


def pairs_guess(
    record: Record,
    vocabulary: Vocabulary,
    qualifiers: Headings,
    taught: tuple[SparseRows, SparseRows],
    similar: Similar,
) -> Guess:
    """The model's pairs, and unassigned, those like the pairs of similar taught citations.

    Few of those share a heading, so here all the headings of one category count as one.
    ``taught`` holds their gold pairs, and their headings.
    """
    headings, width = record.headings.scores, len(qualifiers)
    near = similar.neighbours.where(similar.relevance[similar.neighbours.entry_rows] > 0)

    parts = [near.slice(start, start + _AT_ONCE) for start in range(0, near.height, _AT_ONCE)]
    votes, support = (
        SparseRows.stack([_votes(part, labels, per_heading, vocabulary) for part in parts])
        for labels, per_heading in zip(taught, (width, 1), strict=True)
    )
    shares = votes.values / (support.values_at(votes.entry_keys // width) + 0.05)
    likely = from_keys(votes.entry_keys, shares, headings.height * _CATEGORIES, width)
    places = headings.entry_rows * _CATEGORIES + first_categories(vocabulary, headings.columns)
    likely = as_pairs(headings, likely.where(shares > _LEAST_SHARE).take(places))
    likely = likely.where(_is_allowed(likely.columns, vocabulary, qualifiers))
    own = own_pairs(record, qualifiers)[0]
    keys = distinct(np.append(own.entry_keys, likely.entry_keys))
    is_own = own.find(keys) >= 0
    rough = likely.values_at(keys) * (1 if record.subheadings is None else _MOST_UNASSIGNED)
    values = np.where(is_own, own.values_at(keys), rough)
    return Guess(from_keys(keys, values, own.height, own.width), is_own, headings)


def _votes(
    near: SparseRows, labels: SparseRows, per_heading: int, vocabulary: Vocabulary
) -> SparseRows:
    """The neighbours' weighted ``labels``, with each descriptor replaced by its category."""
    own = labels.take(near.columns)
    descriptors, rest = np.divmod(own.columns, per_heading)
    columns = first_categories(vocabulary, descriptors) * per_heading + rest
    weights = near.values[own.entry_rows] ** 2
    whole = SparseRows(own.offsets, columns, weights, _CATEGORIES * per_heading)
    return summed_runs(whole, near.offsets)


def _is_allowed(pairs: Array, vocabulary: Vocabulary, qualifiers: Headings) -> Flags:
    columns, which = np.divmod(pairs, len(qualifiers))
    named = zip(vocabulary.headings.take(columns), qualifiers.take(which), strict=True)
    allowed = [one in vocabulary.allowable.get(ui, (one,)) for ui, one in named]
    return np.where(check_tags(vocabulary.headings, columns), False, np.array(allowed, bool))


def stars_guess(
    record: Record, qualifiers: Headings, pairs: SparseRows, major: SparseRows
) -> Guess:
    """For the ``pairs`` of ``major`` topics. One that the model did not star has it on its best."""
    width = len(qualifiers)
    pairs = pairs.where(major.find(pairs.entry_keys // width) >= 0)
    topics = major.find(pairs.entry_keys // width)
    is_best = pairs.values >= greatest(topics, pairs.values, len(major.columns))[topics]
    if record.major is not None and record.subheadings is not None:
        is_best &= ~found_in(major, record.major.decisions)[topics]
    starred = is_best | found_in(pairs, own_pairs(record, qualifiers)[1])
    scores = pairs._replace(values=np.where(starred, 0.8, 0.3).astype(np.float32))
    return Guess(scores, starred, pairs)


def list_of(record: Record, part: str, vocabulary: Vocabulary, usual: Predictions) -> Predictions:
    """The publication types or substances; else the ``usual`` types, or the chemical headings."""
    headings = record.headings
    if (own := getattr(record, part)) is not None:
        assert isinstance(own, Predictions)
        return own
    if part == "substances":
        chemicals = headings.where(in_category_d(vocabulary, headings.scores.columns))
        return chemicals.reindex(Headings(headings.headings.take(chemicals.scores.columns)))
    return Predictions.stack([usual] * len(headings))


def list_guess(given: Predictions, labels: Headings) -> tuple[Guess, list[str]]:
    """Over the taught ``labels`` and then the others that it has, with the ids of all those."""
    numbers = labels.lookup(given.headings.entries)
    others = np.flatnonzero(numbers == UNKNOWN)
    numbers[others] = len(labels) + np.arange(len(others))
    ids, scores = [*labels.entries, *given.headings.take(others)], given.scores
    keys = scores.entry_rows.astype(np.int64) * len(ids) + numbers[scores.columns]
    order = np.argsort(keys)
    scores = from_keys(keys[order], scores.values[order], len(given), len(ids))
    return Guess(scores, given.assigned[order], whole_citations(np.ones(len(given), bool))), ids


def given_headings(substances: Guess, ids: Sequence[str], vocabulary: Vocabulary) -> Guess:
    """With each descriptor nearly sure, since its doubt is its heading's, corrected already."""
    scores = substances.scores
    is_descriptor = vocabulary.headings.lookup([ids[at] for at in scores.columns]) != UNKNOWN
    values = np.where(is_descriptor, np.float32(0.95), scores.values)
    return substances._replace(scores=scores._replace(values=values))
