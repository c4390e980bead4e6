"""Chooses each split's citations from their keys, and counts what each rule leaves out."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Array
from tasks.base.citation import SplitName
from tasks.base.errors import InputError
from tasks.corpus.duplicates import (
    DELETION,
    FIRST_HASHED_ID,
    NO_ID,
    Mask,
    Numbers,
    repeated_texts,
    standing_records,
)
from tasks.corpus.near_copies import later_copies
from tasks.corpus.parsed import Keys, journal_key, pmid_keys
from tasks.corpus.settings import INDEXING_METHODS, CorpusSettings, IndexingMethod

_LAST_DIGITS = {"test": 0, "validation": 1}


class Splits(NamedTuple):
    rows: dict[SplitName, Numbers]
    """Positions in the keys, oldest citation first."""
    dropped: dict[str, int]


def time_order(years: Numbers, ids: Numbers) -> Numbers:
    """By year, then PMID. Citations with other ids or none follow in the order given."""
    return np.lexsort((_pmids_first(ids), years))


def _pmids_first(ids: Numbers) -> Numbers:
    return np.where(ids == NO_ID, FIRST_HASHED_ID, np.minimum(ids, FIRST_HASHED_ID))


def choose_splits(
    keys: Keys,
    signatures_of: Callable[[Numbers], Array],
    settings: CorpusSettings,
    listed: Mapping[str, Numbers],
    *,
    by_last_digit: bool = False,
) -> Splits:
    """``signatures_of`` gives the MinHash signatures of ascending positions in the keys.

    ``listed`` has the id keys of the splits that are given as lists.
    """
    rows, dropped = distinct_rows(keys, signatures_of)
    rows = rows[time_order(keys["year"][rows], keys["id"][rows])]
    splitter = _Splitter(keys, rows, settings, listed, by_last_digit)
    masks = splitter.choose()
    return Splits({split: rows[mask] for split, mask in masks.items()}, dropped | splitter.dropped)


def distinct_rows(
    keys: Keys, signatures_of: Callable[[Numbers], Array]
) -> tuple[Numbers, dict[str, int]]:
    """The positions of the records that stand and copy no other, and how many each rule drops."""
    standing, deleted = standing_records(pmid_keys(keys), keys["version"])
    records = int(np.count_nonzero(keys["version"] != DELETION))
    superseded = records - deleted - int(np.count_nonzero(standing))
    # Titles alone, such as "Editorial", repeat between different articles.
    rows = np.flatnonzero(standing & keys["has_abstract"])
    repeated = rows[repeated_texts(keys["text"][rows], _ranks(keys, rows))]
    standing[repeated] = False
    rows = rows[standing[rows]]
    best_first = np.argsort(_ranks(keys, rows)).astype(np.uint32)
    copies = rows[later_copies(signatures_of(rows), best_first)]
    standing[copies] = False
    return np.flatnonzero(standing), {
        "deleted": deleted,
        "superseded": superseded,
        "repeated_text": len(repeated),
        "near_copy": len(copies),
    }


def _ranks(keys: Keys, rows: Numbers) -> Array:
    """Lowest for the copy to keep: one with headings, then with a year, then the lowest PMID.

    Copies without a PMID follow in reading order.
    """
    ranks = _pmids_first(pmid_keys(keys)[rows])
    ranks = np.where(ranks == FIRST_HASHED_ID, (1 << 61) + rows, ranks).view(np.uint64)
    ranks[keys["year"][rows] == 0] += np.uint64(1 << 62)
    ranks[~keys["has_headings"][rows]] += np.uint64(1 << 63)
    return ranks


def usable(keys: Keys, settings: CorpusSettings) -> Mask:
    """The records that pass every filter, and so may be in a split."""
    kept: Mask = np.all([mask for _, mask in _filters(keys.__getitem__, settings, False)], axis=0)
    return kept


def _filters(
    column: Callable[[str], Keys], settings: CorpusSettings, by_last_digit: bool
) -> Iterator[tuple[str, Mask]]:
    """Each filter's name, and the records that it keeps. ``column`` gives a field of their keys."""
    yield "no_headings", column("has_headings")
    has_text = column("has_abstract")
    if by_last_digit:
        # The sample's split is fixed, and was drawn from articles with their own abstracts.
        has_text = has_text & ~column("other_abstract")
    yield "no_abstract", has_text if settings.require_abstract else has_text | column("has_title")
    wanted = [journal_key(journal) for journal in settings.journals]
    yield "journal", np.isin(column("journal"), wanted) if wanted else np.ones_like(has_text)
    yield "indexing_method", _indexed(column, settings.train_indexing + settings.test_indexing)


def _indexed(column: Callable[[str], Keys], methods: tuple[IndexingMethod, ...]) -> Mask:
    return np.array([method in methods for method in INDEXING_METHODS])[column("indexing")]


def _newest(mask: Mask, count: int) -> Mask:
    rows = np.flatnonzero(mask)
    kept = np.zeros_like(mask)
    kept[rows[max(len(rows) - count, 0) :]] = True
    return kept


class _Splitter:
    """Applies the filters and split rules. Masks cover the distinct citations, oldest first."""

    def __init__(
        self,
        keys: Keys,
        rows: Numbers,
        settings: CorpusSettings,
        listed: Mapping[str, Numbers],
        by_last_digit: bool,
    ) -> None:
        self._keys, self._rows, self._settings = keys, rows, settings
        self._listed, self._by_last_digit = listed, by_last_digit
        self._available = np.ones(len(rows), bool)
        """Citations that are in no split yet, and that no rule has dropped."""
        self.dropped: dict[str, int] = {}

    def choose(self) -> dict[SplitName, Mask]:
        settings = self._settings
        self._filter()
        scorable = _indexed(self._column, settings.test_indexing)
        share = int(np.count_nonzero(self._available & scorable) * settings.held_out_share + 1e-6)
        test, before_test = self._hold_out("test", scorable, min(share, settings.max_test))
        if settings.test_journals_only:
            journals = self._column("journal")
            self._keep("journal", np.isin(journals, np.unique(journals[test])))
        validation, before_validation = self._hold_out(
            "validation", scorable & before_test, min(share, settings.max_validation)
        )
        self._keep("outside_splits", before_test & before_validation)
        if "train" in self._listed:
            self._keep("outside_splits", self._is_listed("train"))
        self._keep("indexing_method", _indexed(self._column, settings.train_indexing))
        self._keep(
            "training_cap", _newest(self._available, settings.max_train or len(self._available))
        )
        train = self._available
        if not train.any():
            raise self._too_few("training")
        train = train | self._titles(before_test & before_validation, train, test)
        unused = self._column("has_title") | self._column("has_abstract")
        unused &= before_test & ~train & ~validation
        if not self._by_last_digit and "test" not in self._listed:
            # An undated citation may well be from the test period.
            years = self._column("year")
            unused &= (years > 0) | (not years[test].any())
        unlabelled = _newest(unused, settings.max_unlabelled)
        return {"train": train, "validation": validation, "test": test, "unlabelled": unlabelled}

    def _titles(self, earlier: Mask, train: Mask, test: Mask) -> Mask:
        """The citations with headings but no abstract that join those in ``train``."""
        settings, column = self._settings, self._column
        if not (settings.max_titles and settings.require_abstract):
            return np.zeros_like(train)
        titles = earlier & ~column("has_abstract") & _indexed(column, settings.train_indexing)
        admitted = settings.model_copy(update={"require_abstract": False})
        for _, kept in _filters(column, admitted, False):
            titles &= kept
        if "train" in self._listed:
            titles &= self._is_listed("train")
        if settings.test_journals_only:
            titles &= np.isin(column("journal"), np.unique(column("journal")[test]))
        # They are no older than the rest, and take only the room that it leaves.
        titles &= column("year") >= column("year")[train].min()
        room = (settings.max_train or len(train)) - int(np.count_nonzero(train))
        titles = _newest(titles, min(settings.max_titles, room))
        self.dropped["no_abstract"] -= int(np.count_nonzero(titles))
        return titles

    def _filter(self) -> None:
        for rule, kept in _filters(self._column, self._settings, self._by_last_digit):
            self._keep(rule, kept)
            if rule == "no_headings" and not self._available.any():
                raise InputError(
                    f"None of the {len(self._rows):,} citations in the corpus has MeSH headings; "
                    "give indexed citations, such as NLM's baseline files."
                )
        if count := self._settings.nlm.recent_citations:
            self._keep("older", _newest(self._available, count))

    def _hold_out(self, split: str, allowed: Mask, default_size: int) -> tuple[Mask, Mask]:
        """Two masks: the split's citations, and those that earlier splits may still take."""
        candidates = self._available & allowed
        if split in self._listed:
            reserved = self._is_listed(split)
            chosen, earlier = candidates & reserved, ~reserved
        elif self._by_last_digit:
            reserved = self._column("id") % 10 == _LAST_DIGITS[split]
            chosen, earlier = candidates & reserved, ~reserved
        else:
            for other in self._listed:
                candidates &= ~self._is_listed(other)
            chosen, earlier = self._by_time(split, candidates, default_size)
        if not chosen.any():
            raise self._too_few(f"the {split} split")
        self._available &= ~chosen
        return chosen, earlier

    def _by_time(self, split: str, candidates: Mask, default_size: int) -> tuple[Mask, Mask]:
        if span := getattr(self._settings, f"{split}_years"):
            years = self._column("year")
            return candidates & (years >= span[0]) & (years <= span[1]), years < span[0]
        chosen = _newest(candidates, getattr(self._settings, f"{split}_size") or default_size)
        return chosen, ~np.logical_or.accumulate(chosen)

    def _column(self, name: str) -> Keys:
        column: Keys = self._keys[name][self._rows]
        return column

    def _is_listed(self, split: str) -> Mask:
        listed, ids = np.unique(self._listed[split]), self._column("id")
        found: Mask = listed.take(np.searchsorted(listed, ids), mode="clip") == ids
        return found

    def _keep(self, rule: str, kept: Mask) -> None:
        self.dropped[rule] = self.dropped.get(rule, 0) + int(
            np.count_nonzero(self._available & ~kept)
        )
        self._available = self._available & kept

    def _too_few(self, purpose: str) -> InputError:
        causes = [
            f"{count:,} {rule.replace('_', ' ')}" for rule, count in self.dropped.items() if count
        ]
        keys = self._settings.rules_given() + ["train_ids"] * ("train" in self._listed)
        return InputError(
            f"Too few citations to split: of {len(self._rows):,}, none is left for {purpose}"
            + (f" (dropped: {', '.join(causes)})" if causes else "")
            + "; give more that have an abstract and headings"
            + (f", or change corpus.{' or corpus.'.join(keys)}." if keys else ".")
        )
