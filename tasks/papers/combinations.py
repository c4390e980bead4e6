"""Tables 3-7 of Papanikolaou et al. 2017: five sets of members under every ensemble."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tasks.base.arrays import Array
from tasks.base.predictions import Predictions
from tasks.ensemble.mule import METHODS, Choice, Competitor, choose
from tasks.ensemble.selection import Selection
from tasks.ensemble.settings import SelectionSettings
from tasks.runtime.progress import track
from tasks.scoring.bootstrap import Bootstrap, Estimate, compare
from tasks.scoring.measures import Tally
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.split import ScoredSplit, SystemFiles

_COMBINATIONS = (
    ("metalabeler", "svm-tuned"),
    ("metalabeler", "llda"),
    ("svm", "llda"),
    ("svm-tuned", "svm", "llda"),
    ("metalabeler", "svm-tuned", "svm", "llda"),
)
_TABLES = {
    "micro_f": ("improve-f", "improve-micro-f", "mule"),
    "macro_f": ("improve-f", "mule-macro"),
}


def mule_tables(
    split: ScoredSplit,
    systems: Sequence[SystemFiles],
    validation: Mapping[str, Path],
    selection: SelectionSettings,
    settings: ScoringSettings,
) -> dict[str, Any] | None:
    """For the combinations whose members the run has, or None if there is no such."""
    given = {system.name: system for system in systems}
    combinations = [names for names in _COMBINATIONS if given.keys() >= set(names)]
    if not combinations:
        return None
    headings, bootstrap = split.gold.headings, Bootstrap(len(split.gold), settings)
    wanted = headings.matrix(split.data.citations("validation", "mesh")["mesh"])

    def estimates(predictions: Predictions) -> dict[str, Estimate]:
        return bootstrap.estimates(Tally.of(predictions.decisions, split.gold.matrix))

    competitors, tests = {}, {}
    for name in dict.fromkeys(name for names in combinations for name in names):
        decisions = Predictions.read(validation[name], headings, 0, wanted.height).decisions
        competitors[name] = Competitor(decisions, split.covered(given[name]))
        test = split.predictions(given[name])
        tests[name] = test.where(test.assigned)
    members = {name: estimates(test) for name, test in tests.items()}

    def combination(names: tuple[str, ...]) -> dict[str, Any]:
        competing, trained = {name: competitors[name] for name in names}, split.training > 0
        choices = {way: choose(competing, wanted, trained, way, selection) for way in METHODS}
        ensembles = {
            way: estimates(
                Selection.of(headings, c.covered, names, c.best, c.chosen).combine(tests)
            )
            for way, c in choices.items()
        }
        tables = {}
        for measure, ways in _TABLES.items():
            best = names[choices[ways[-1]].best]
            rivals = {best: members[best], **{way: ensembles[way] for way in ways}}
            tables[measure] = _compared(rivals, measure, settings)
        won = {way: _won(choice, split.training) for way, choice in choices.items()}
        return {"members": names, **tables, "won": won}

    return {
        "members": {measure: _compared(members, measure, settings) for measure in _TABLES},
        "combinations": [combination(names) for names in track(combinations, "combinations")],
    }


def _compared(
    systems: Mapping[str, Mapping[str, Estimate]], measure: str, settings: ScoringSettings
) -> dict[str, Any]:
    return compare({name: own[measure] for name, own in systems.items()}, settings.confidence)


def _won(choice: Choice, training: Array) -> dict[str, Any]:
    """How many trained headings go to each member, and their mean training frequency."""
    chosen, frequencies = choice.chosen[training > 0], training[training > 0]
    won = {name: frequencies[chosen == member] for member, name in enumerate(choice.members)}
    return {
        "best": choice.members[choice.best],
        "moved_share": float(np.mean(chosen != choice.best)),
        "members": {
            name: {"headings": len(own), "mean_frequency": float(own.mean()) if len(own) else None}
            for name, own in won.items()
        },
    }
