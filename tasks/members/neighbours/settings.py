"""Settings of the nearest-neighbour member."""

from pydantic import Field

from tasks.base.settings import Section


class NeighboursSettings(Section):
    """Headings of the most similar training citations."""

    count: int = Field(50, ge=1, le=1000)
    """How many similar citations vote."""
    postings: int = Field(4000, ge=1)
    """Index a feature in only this many citations, where it weighs most, to bound a search."""
    threshold: float = Field(0.23, ge=0, le=1)
    """Assign a heading that has this share of the vote."""
