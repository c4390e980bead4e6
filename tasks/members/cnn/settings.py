"""Settings of the per-heading networks."""

from pydantic import Field, PositiveInt

from tasks.base.settings import Section
from tasks.members.convolution import MAX_DIMENSIONS


class NetworkSettings(Section):
    """The settings that change a trained network."""

    dimensions: int = Field(300, ge=1, le=MAX_DIMENSIONS)
    """The length of a random word vector. Networks that start from Word2Vec take its length."""
    widths: tuple[PositiveInt, ...] = Field((3, 4, 5), min_length=1)
    """The lengths of the windows, in words."""
    filters: int = Field(100, ge=1)
    """Filters for each length of window."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """The share of pooled features that a training step hides."""
    embedding_range: float = Field(0.25, gt=0)
    """Random word vectors start uniform within plus and minus this."""
    weight_range: float = Field(0.1, gt=0)
    """Filters and softmax weights start uniform within plus and minus this."""
    rho: float = Field(0.95, gt=0, lt=1)
    """The decay of AdaDelta's running averages."""
    epsilon: float = Field(1e-6, gt=0)
    """The constant under AdaDelta's square roots."""
    batch_size: int = Field(50, ge=1)
    """Citations in a training step."""
    max_epochs: int = Field(6, ge=1)
    """The most passes over the training split. The paper allows 15."""
    epoch_size: int | None = Field(None, ge=1)
    """Cut each pass short after this many citations, drawn afresh. Unset is no limit."""
    patience: int = Field(5, ge=1)
    """Stop after this many epochs without a better validation F."""
    min_count: int = Field(3, ge=1)
    """A word seen fewer times in training gets a vector of zeros."""
    max_words: int = Field(100_000, ge=1)
    """So does a word outside this many of the commonest."""
    rounded_products: bool = True
    """Convolve in small integers on a CPU with AVX2, and in bfloat16 on a GPU."""


class CnnSettings(NetworkSettings):
    """One binary network for each heading in focus, and votes among such networks."""

    host_keys = ("networks_at_once",)

    random_voters: int = Field(5, ge=1)
    """Randomly started networks in a vote, beside the one that starts from Word2Vec."""
    votes_needed: int = Field(2, ge=1)
    """A heading is assigned when this many voters assign it, or all of them."""
    voting_headings: tuple[PositiveInt | str, ...] = ()
    """Limit votes to these headings, as `focus` names them or by frequency from 1. Empty is all."""
    single_most_frequent: int = Field(4, ge=0)
    """`cnn-features-best` takes the best voter alone for this many of the commonest headings."""
    networks_at_once: int = Field(32, ge=1)
    """The most networks that train together on one GPU. Fewer do if its free memory is short."""

    @property
    def network(self) -> NetworkSettings:
        return NetworkSettings(**self.model_dump(include=set(NetworkSettings.model_fields)))
