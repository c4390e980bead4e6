"""The two studies of concept drift in Papanikolaou et al. 2017."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tasks.base.arrays import SparseRows
from tasks.base.errors import InputError
from tasks.base.predictions import Predictions
from tasks.corpus.assemble import VOCABULARY, describe_years
from tasks.corpus.gather import gather
from tasks.corpus.resplit import in_time_order
from tasks.io.files import link_file
from tasks.scoring.bootstrap import Bootstrap, Estimate, compare
from tasks.scoring.measures import Tally
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.split import ScoredSplit
from tasks.text.dataset import Dataset

_MEASURES = ("micro_f", "macro_f")


class TrainedModel(NamedTuple):
    """One training's splits, and the folder of its test predictions."""

    data: Dataset
    test: Path

    def decisions_and_gold(self) -> tuple[SparseRows, SparseRows]:
        gold = ScoredSplit(self.data).gold
        return Predictions.read(self.test, gold.headings, 0, len(gold)).decisions, gold.matrix


def write_early_split(corpus: Path, share: float, slices: int, folder: Path) -> None:
    """Splits that train on the oldest share of the citations, and test on the rest in order."""
    files, order = in_time_order(corpus, ("train", "validation", "test"))
    early = round(share * len(order))
    if early < 1 or len(order) - early < slices:
        raise InputError(
            f"{len(order):,} citations are too few to train on {share:.0%} of them and score "
            f"{slices} later slices; give a larger corpus or lower drift.slices."
        )
    # The MetaLabeler uses no validation data, but that split may not be empty.
    unused = {"validation": order[:1], "unlabelled": order[:0]}
    parts = {"train": order[:early], "test": order[early:], **unused}
    for name, rows in parts.items():
        gather(files, rows, folder / f"{name}.parquet")
    link_file(corpus / VOCABULARY, folder / VOCABULARY)


def score_by_training_size(
    trainings: Sequence[TrainedModel], settings: ScoringSettings
) -> dict[str, Any]:
    """One test split, scored after trainings that reach ever further back."""
    test = trainings[0].data.citations("test", "year")["year"]
    bootstrap, points, estimates = Bootstrap(len(test), settings), [], []
    for trained in trainings:
        points.append(describe_years(trained.data.citations("train", "year")["year"]))
        estimates.append(bootstrap.estimates(Tally.of(*trained.decisions_and_gold())))
    for measure in _MEASURES:
        sizes = [str(point["citations"]) for point in points]
        by_size = {size: own[measure] for size, own in zip(sizes, estimates, strict=True)}
        compared = compare(by_size, settings.confidence)
        for size, point in zip(sizes, points, strict=True):
            point[measure] = compared[size]
    return {"test": describe_years(test), "trainings": points}


def score_later_slices(
    trained: TrainedModel, slices: int, settings: ScoringSettings
) -> dict[str, Any]:
    """One training, scored on consecutive slices of the citations that came after it."""
    decisions, gold = trained.decisions_and_gold()
    years = trained.data.citations("test", "year")["year"]
    points, estimates = [], []
    bounds = [gold.height * part // slices for part in range(slices + 1)]
    for number, (start, stop) in enumerate(pairwise(bounds)):
        # Slices share no citation, so their resamples must not move together.
        seeded = settings.model_copy(update={"seed": settings.seed + number})
        tally = Tally.of(decisions.slice(start, stop), gold.slice(start, stop))
        estimates.append(Bootstrap(stop - start, seeded).estimates(tally))
        scores = {name: _with_interval(estimates[-1][name], settings) for name in _MEASURES}
        points.append(describe_years(years[start:stop]) | scores)
    half = slices // 2
    return {
        "train": describe_years(trained.data.citations("train", "year")["year"]),
        "slices": points,
        "later_half_against_earlier": {
            name: _mean(estimates[-half:], name).against(
                _mean(estimates[:half], name), settings.confidence
            )
            for name in (_MEASURES if half else ())
        },
    }


def _with_interval(estimate: Estimate, settings: ScoringSettings) -> dict[str, Any]:
    return {"score": estimate.score, "interval": estimate.interval(settings.confidence)}


def _mean(slices: Sequence[dict[str, Estimate]], measure: str) -> Estimate:
    scores, resampled = zip(*(estimates[measure] for estimates in slices), strict=True)
    return Estimate(float(np.mean(scores)), np.mean(resampled, axis=0))
