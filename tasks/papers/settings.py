"""Settings of the drift studies."""

from typing import Annotated

from pydantic import Field

from tasks.base.settings import Section


class DriftSettings(Section):
    """The two studies of how the MetaLabeler's accuracy changes with time."""

    training_shares: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        default=(0.125, 0.25, 0.5, 1.0), min_length=1
    )
    """The first study trains on each of these newest shares of the training split."""
    early_share: float = Field(1 / 3, gt=0, lt=1)
    """The second trains once, on this oldest share of all three splits."""
    slices: int = Field(default=20, ge=1)
    """It scores the later citations in this many consecutive slices."""
