"""Settings of Prior Labeled LDA."""

from pydantic import Field

from tasks.base.settings import Section


class ChainSettings(Section):
    """The length of a Gibbs chain, which makes `burn_in + lag × samples` sweeps."""

    burn_in: int = Field(10, ge=0)
    """Sweeps made before any is counted."""
    lag: int = Field(1, ge=1)
    """Sweeps from one sample to the next."""
    samples: int = Field(20, ge=1)
    """States of the chain that the estimate averages."""

    @property
    def sweeps(self) -> int:
        return self.burn_in + self.lag * self.samples


class LldaSettings(Section):
    """Prior Labeled LDA: one topic for each heading."""

    beta: float = Field(0.003, gt=0)
    """The prior count of each n-gram in each topic."""
    alpha: float = Field(50.0, gt=0)
    """In training, the prior count of a citation's topics, shared evenly among all headings."""
    frequency_alpha: float = Field(50.0, ge=0)
    """In prediction, the prior count shared among the headings by their frequency."""
    even_alpha: float = Field(30.0, gt=0)
    """In prediction, the prior count shared evenly among them."""
    training: ChainSettings = ChainSettings()
    """The chain over the training citations."""
    parts: int = Field(1, ge=1, le=64)
    """Parts of the words that a training sweep samples at once, on threads. Only 1 is exact."""
    prediction: ChainSettings = ChainSettings()
    """The chain over each citation to index."""
    prune: float = Field(0.05, ge=0)
    """Do not store an n-gram's expected count in a topic when it is smaller than this."""
    candidates: int = Field(100, ge=1)
    """Scores kept for each citation."""
    max_ngrams: int = Field(1000, ge=1)
    """In prediction, read no more of a citation's distinct n-grams than this."""
