"""Tables 1-6 of Rios and Kavuluru 2015: every system on groups of headings."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from tasks.scoring.bootstrap import Bootstrap, compare
from tasks.scoring.measures import Tally
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.split import ScoredSplit, SystemFiles
from tasks.text.focus import Focus
from tasks.text.settings import FocusSettings

_NETWORKS = ("cnn-rand", "cnn-pre", "cnn-vote2")
_PRIOR = ("nb", "lr", "svm", "svm-huber", "ada", "ada-over", "vote2", "vote3")
"""The systems behind the paper's "prior best" column, with or without an outside member."""


class _Tables:
    def __init__(
        self,
        split: ScoredSplit,
        systems: Sequence[SystemFiles],
        min_positives: int,
        settings: ScoringSettings,
    ) -> None:
        self.gold, self.min_positives, self.settings = split.gold, min_positives, settings
        self.focus, self.ids = Focus(split.data), split.data.headings.entries
        self.bootstrap = Bootstrap(len(split.gold), settings)
        self.covered = {s.name: set(self.gold.headings.take(split.covered(s))) for s in systems}
        self.tallies = {
            system.name: Tally.of(split.predictions(system).decisions, self.gold.matrix)
            for system in systems
        }
        self.f = {name: tally.by_heading.f for name, tally in self.tallies.items()}
        self.in_test = self.gold.matrix.column_counts()

    def group(self, name: str, headings: Sequence[str | int]) -> dict[str, Any]:
        rows, skipped = {}, []
        for heading in headings:
            column = self.focus.find(heading)
            positives = 0 if column is None else int(self.focus.positives[column])
            if column is not None and positives >= self.min_positives:
                rows[column] = self._row(self.ids[column], positives)
            else:
                label = heading if isinstance(heading, str) else f"number {heading + 1}"
                skipped.append({"heading": label, "training": positives})
        ids = {row["ui"] for row in rows.values()}
        shares = {tuple(sorted(ids & covered)) for covered in self.covered.values()} - {()}
        return {
            "name": name,
            "headings": list(rows.values()),
            "skipped": skipped,
            "means": [self._means(own) for own in sorted(shares, key=lambda own: (-len(own), own))],
        }

    def _row(self, ui: str, training: int) -> dict[str, Any]:
        column = self.gold.headings.numbers[ui]
        f = {name: float(own[column]) for name, own in self.f.items() if ui in self.covered[name]}
        prior = [score for name, score in f.items() if name.removesuffix("-outside") in _PRIOR]
        return {
            "ui": ui,
            "name": self.gold.vocabulary.names[column],
            "training": training,
            "positives": int(self.in_test[column]),
            "prior_best": max(prior, default=None),
            "f": f,
        }

    def _means(self, ids: tuple[str, ...]) -> dict[str, Any]:
        """The systems that cover all these headings, compared on them."""
        flags = self.gold.flags(ids)
        estimates = {
            name: self.bootstrap.estimates(tally.within(flags))
            for name, tally in self.tallies.items()
            if self.covered[name].issuperset(ids)
        }
        level = self.settings.confidence
        return {
            "headings": list(compress(self.gold.vocabulary.names, flags)),
            **{
                measure: compare({name: own[measure] for name, own in estimates.items()}, level)
                for measure in ("micro_f", "macro_f")
            },
        }


def cnn_tables(
    split: ScoredSplit,
    systems: Sequence[SystemFiles],
    default: str,
    focus: FocusSettings,
    settings: ScoringSettings,
) -> dict[str, Any]:
    tables = _Tables(split, systems, focus.min_positives, settings)
    named = [heading for group in focus.groups for heading in group.headings]
    frequent = range(focus.most_frequent)
    compared = [*(s.name for s in systems if s.outside), *_NETWORKS, default]
    return {
        "columns": [name for name in dict.fromkeys(compared) if name in tables.tallies],
        "min_positives": focus.min_positives,
        "groups": [tables.group(group.name, group.headings) for group in focus.groups],
        "all_groups": tables.group("All groups", named) if len(focus.groups) > 1 else None,
        "frequent": tables.group("Most frequent", frequent) if frequent else None,
        "trigrams": _trigrams(systems),
    }


def _trigrams(systems: Sequence[SystemFiles]) -> list[dict[str, Any]]:
    """For each heading one network's, which is ``cnn-pre`` if the run has it."""
    ordered = sorted(systems, key=lambda system: system.name != "cnn-pre")
    found: dict[str, dict[str, Any]] = {}
    for system in ordered:
        for network in system.training.get("trigrams", ()):
            found.setdefault(network["ui"], {"system": system.name, **network})
    return list(found.values())
