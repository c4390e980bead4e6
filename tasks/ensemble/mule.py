"""The choice of a member for each heading, on validation data (Papanikolaou et al. 2017)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Flags, Ints, SparseRows
from tasks.base.counts import Counts, found_in, ratio
from tasks.base.headings import Headings
from tasks.ensemble.settings import SelectionSettings
from tasks.ensemble.significance import holm, mcnemar


class Method(NamedTuple):
    micro: bool
    """Whether a candidate must raise global micro-F, as against the heading's own F."""
    tested: bool
    """Whether it must also pass McNemar's test."""


METHODS = {
    "improve-f": Method(micro=False, tested=False),
    "improve-micro-f": Method(micro=True, tested=False),
    "mule": Method(micro=True, tested=True),
    "mule-macro": Method(micro=False, tested=True),
}


class Competitor(NamedTuple):
    """A member's assigned headings on the validation split, and the columns that it covers."""

    decisions: SparseRows
    covered: Ints


@dataclass(frozen=True)
class Choice:
    """Arrays are headings × members, and a member is its place in ``members``."""

    members: tuple[str, ...]
    best: int
    """M1, the best member overall."""
    chosen: Array
    """Each heading's member."""
    covers: Flags
    counts: Counts
    only_best_right: Array
    only_member_right: Array
    gain: Array
    """What the measure gains when this member replaces M1 for this heading alone."""
    p: Array
    """NaN unless the member is a candidate."""
    p_holm: Array

    @property
    def covered(self) -> Ints:
        by_chosen = self.covers[np.arange(len(self.chosen)), self.chosen]
        return np.flatnonzero(by_chosen).astype(np.int32)

    def statistics(self, headings: Headings) -> pa.Table:
        """A row for each heading that occurred or was assigned, and each member that covers it."""
        seen = (self.counts.assigned + self.counts.gold).any(axis=1, keepdims=True)
        is_best = np.arange(len(self.members)) == self.best
        places = columns, members = np.nonzero(seen & (self.covers | is_best))
        hits, assigned, gold = (counts[places] for counts in self.counts)
        return pa.table(
            {
                "ui": pa.array(headings.entries, pa.string()).take(columns),
                "member": pa.array(self.members).take(members),
                "best_overall": members == self.best,
                "chosen": members == self.chosen[columns],
                "hits": hits,
                "extras": assigned - hits,
                "misses": gold - hits,
                "only_best_right": self.only_best_right[places],
                "only_member_right": self.only_member_right[places],
                "gain": self.gain[places],
                "p": pa.array(self.p[places], from_pandas=True),
                "p_holm": pa.array(self.p_holm[places], from_pandas=True),
            }
        )


def choose(
    competitors: Mapping[str, Competitor],
    gold: SparseRows,
    trained: Flags,
    method: str,
    settings: SelectionSettings,
) -> Choice:
    """``trained`` flags the headings of the training split, which M1 must cover."""
    micro, tested = METHODS[method]
    decisions = [competitor.decisions for competitor in competitors.values()]
    by_member = [Counts.by_heading(rows, gold) for rows in decisions]
    counts = Counts(*(np.stack(part, axis=1) for part in zip(*by_member, strict=True)))
    covers = np.zeros(counts.hits.shape, bool)
    for member, competitor in enumerate(competitors.values()):
        covers[competitor.covered, member] = True

    reach = covers[trained].sum(axis=0)
    overall = counts.pooled.f if micro else counts.macro_f
    best = int(np.argmax(np.where(reach == reach.max(), overall, -1)))

    gain = _micro_gain(counts, best) if micro else counts.f - counts.f[:, [best]]
    candidate = covers & (gain > 0)
    b, c = _discordant(decisions, gold, counts, best)
    p = np.full(gain.shape, np.nan)
    p[candidate] = mcnemar(b[candidate], c[candidate], settings.exact_below)
    p_holm = holm(p)

    eligible = p_holm <= settings.alpha if tested else candidate
    winner = np.argmin(np.where(eligible, p if tested else -gain, np.inf), axis=1)
    chosen = np.where(eligible.any(axis=1), winner, best)
    # A member that keeps any heading has to be run on every citation.
    won = np.bincount(chosen, gain[np.arange(len(chosen)), chosen], len(decisions))
    worth = won if micro else ratio(won, (counts.gold[:, best] > 0).sum())
    chosen = np.where(worth[chosen] >= settings.least_gain, chosen, best)
    return Choice(tuple(competitors), best, chosen, covers, counts, b, c, gain, p, p_holm)


def _micro_gain(counts: Counts, best: int) -> Array:
    total = Counts(*(part[:, best].sum() for part in counts))
    swapped = (whole - part[:, [best]] + part for whole, part in zip(total, counts, strict=True))
    gain: Array = Counts(*swapped).f - total.f
    return gain


def _discordant(
    decisions: list[SparseRows], gold: SparseRows, counts: Counts, best: int
) -> tuple[Array, Array]:
    """The citations on which only M1 is right, and those on which only the member is."""
    shared = [
        Counts.by_heading(rows.where(found_in(rows, decisions[best])), gold) for rows in decisions
    ]
    shared_hits = np.stack([both.hits for both in shared], axis=1)
    shared_extras = np.stack([both.assigned - both.hits for both in shared], axis=1)
    hits, extras = counts.hits, counts.assigned - counts.hits
    return (
        hits[:, [best]] - shared_hits + extras - shared_extras,
        hits - shared_hits + extras[:, [best]] - shared_extras,
    )
