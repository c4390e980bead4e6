"""Scores of several systems on one set of citations, with intervals and paired tests."""

from collections.abc import Collection, Mapping
from typing import Any

from tasks.base.counts import Counts
from tasks.base.predictions import Predictions
from tasks.scoring.bootstrap import Bootstrap, Estimate
from tasks.scoring.gold import Gold
from tasks.scoring.hierarchy import Hierarchy
from tasks.scoring.measures import Tally
from tasks.scoring.settings import ScoringSettings

Json = dict[str, Any]
Estimates = dict[str, Estimate]


class Evaluation:
    """Takes systems one at a time, and keeps only their assigned headings."""

    def __init__(self, gold: Gold, settings: ScoringSettings) -> None:
        self.gold = gold
        self.settings = settings
        self._hierarchy = Hierarchy(gold.vocabulary, settings.lca_edges)
        self._bootstrap = Bootstrap(len(gold), settings)
        self._tallies: dict[str, Tally] = {}
        self._scopes: dict[str, tuple[str, ...]] = {}

    def add(self, name: str, predictions: Predictions, only: Collection[str] | None = None) -> None:
        """``only`` holds the ids of its headings, if it covers only some."""
        predictions, gold = self.gold.align(predictions), self.gold.matrix
        if only is not None:
            self._scopes[name] = tuple(sorted(only))
            scope = self.gold.flags(only)
            predictions = predictions.where(scope[predictions.scores.columns])
            gold = gold.where(scope[gold.columns])
        self._tallies[name] = Tally.in_full(predictions, gold, self._hierarchy, self.settings.ranks)

    def by_heading(self, name: str) -> Counts:
        return self._tallies[name].by_heading

    def result(self, reference: str | None = None) -> Json:
        """Every system's scores, tested against ``reference`` on the headings that it covers."""
        whole = {
            name: self._bootstrap.estimates(tally)
            for name, tally in self._tallies.items()
            if name not in self._scopes
        }
        subsets = {scope: self._subset(scope) for scope in dict.fromkeys(self._scopes.values())}
        systems = {}
        for name, tally in self._tallies.items():
            compared = subsets[self._scopes[name]] if name in self._scopes else whole
            systems[name] = {
                **tally.scores(),
                "scored_on": len(self._scopes[name]) if name in self._scopes else "all",
                **self._uncertainty(name, compared, reference),
                **self._by_indexing(tally),
            }
        return {
            "citations": len(self.gold),
            "confidence": self.settings.confidence,
            "reference": reference,
            "systems": systems,
            "subsets": [
                {
                    "headings": list(scope),
                    "systems": {
                        name: {measure: own[measure].score for measure in ("micro_f", "macro_f")}
                        | self._uncertainty(name, compared, reference)
                        for name, own in compared.items()
                    },
                }
                for scope, compared in subsets.items()
                if scope
            ],
        }

    def _subset(self, ids: tuple[str, ...]) -> dict[str, Estimates]:
        """Every system that covers these headings, scored on them alone."""
        scope, found = self.gold.flags(ids), {}
        for name, tally in self._tallies.items():
            if self._scopes.get(name) == ids:
                found[name] = self._bootstrap.estimates(tally)
            elif name not in self._scopes or set(ids) <= set(self._scopes[name]):
                found[name] = self._bootstrap.estimates(tally.within(scope))
        return found

    def _uncertainty(
        self, name: str, compared: dict[str, Estimates], reference: str | None
    ) -> Json:
        own, level = compared[name], self.settings.confidence
        found: Json = {"intervals": {measure: own[measure].interval(level) for measure in own}}
        if reference in compared and reference != name:
            theirs = compared[reference]
            found["against_reference"] = {
                measure: own[measure].against(theirs[measure], level)
                for measure in own
                if measure in theirs
            }
        return found

    def _by_indexing(self, tally: Tally) -> Json:
        groups = {"people": ~self.gold.automated, "automated": self.gold.automated}
        return {
            "by_indexing": {
                group: {"citations": int(counted.sum()), **tally.scores(counted)}
                for group, counted in groups.items()
                if counted.any()
            }
        }


def evaluate(
    gold: Gold,
    systems: Mapping[str, Predictions],
    reference: str | None = None,
    covered: Mapping[str, Collection[str]] | None = None,
    settings: ScoringSettings | None = None,
) -> Json:
    """Each system's scores, intervals and test against ``reference``, as ``metrics.json`` has them.

    ``covered`` holds the heading ids of each system that covers only some.
    """
    for predictions in systems.values():
        gold = gold.including(predictions.headings)
    evaluation = Evaluation(gold, settings or ScoringSettings())
    for name, predictions in systems.items():
        evaluation.add(name, predictions, (covered or {}).get(name))
    return evaluation.result(reference)
