"""Settings of scoring."""

from pydantic import Field, PositiveInt

from tasks.base.settings import Section


class ScoringSettings(Section):
    """Measures, their intervals and the paired tests."""

    resamples: int = Field(default=1000, ge=20, le=100_000)
    """Bootstrap resamples of the citations."""
    confidence: float = Field(default=0.95, gt=0, lt=1)
    """The level of the intervals, and of the significance marks in tables."""
    ranks: tuple[PositiveInt, ...] = (1, 3, 5, 10, 15)
    """The k of P@k and nDCG@k."""
    lca_edges: int = Field(default=4, ge=0)
    """LCA-F climbs at most this many edges and hierarchical F one more, as at BioASQ."""
    seed: int = Field(default=0, ge=0)
    """Seeds the resamples."""
