"""From a system's scores to the headings that a user is shown."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from tasks.base.arrays import Flags
from tasks.base.errors import SettingsError
from tasks.base.predictions import Predictions


@dataclass(frozen=True)
class Cutoff:
    """A ``threshold`` replaces the system's own decisions; ``limit`` then keeps the best."""

    limit: int | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        limit, threshold = self.limit, self.threshold
        if limit is not None and not (isinstance(limit, Integral) and int(limit) >= 1):
            raise SettingsError(f"The limit must be a whole number from 1 up, not {limit!r}.")
        if threshold is not None and (not isinstance(threshold, Real) or math.isnan(threshold)):
            raise SettingsError(f"The threshold must be a number, not {threshold!r}.")

    def apply(self, predictions: Predictions, readable: Flags | None = None) -> Predictions:
        """The predictions with this cutoff's headings assigned, and none where not ``readable``."""
        scores, keep = predictions.scores, predictions.assigned
        if self.threshold is not None:
            # In 32 bits, so that a score shown as 0.9 passes a threshold of 0.9.
            with np.errstate(over="ignore"):
                keep = scores.values >= np.float32(self.threshold)
        if readable is not None:
            keep = keep & readable[scores.entry_rows]
        if self.limit is not None:
            keep = keep.copy()
            keep[keep] = predictions.where(keep).ranks() < min(self.limit, scores.width)
        return Predictions(predictions.headings, scores, keep)
