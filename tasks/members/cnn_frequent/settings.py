"""Settings of the network for the commonest headings."""

from pydantic import Field, PositiveInt

from tasks.base.settings import Section


class CnnFrequentSettings(Section):
    """One network for the commonest headings, such as Female, Male and the age groups."""

    headings: int = Field(24, ge=1, le=1000)
    """How many of the commonest training headings get an output."""
    widths: tuple[PositiveInt, ...] = Field((1, 2, 3), min_length=1)
    """The lengths of the windows, in words."""
    filters: int = Field(64, ge=1)
    """Filters for each length of window."""
    epochs: int = Field(2, ge=1)
    """Passes over the training split, each of at most 200,000 citations."""
