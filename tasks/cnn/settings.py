"""Settings of the convolutional networks."""

from typing import Annotated

from pydantic import Field

from tasks.base.settings import Section

# Up to here, float32 holds every sum of products of 8-bit weights exactly.
MAX_DIMENSIONS = 1024
Positive = Annotated[int, Field(ge=1)]


class NetworkSettings(Section):
    """What decides one heading's network."""

    dimensions: int = Field(300, ge=1, le=MAX_DIMENSIONS)
    """The length of a random word vector. Networks that start from Word2Vec take its length."""
    widths: tuple[Positive, ...] = Field((3, 4, 5), min_length=1)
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
    """Convolve in 8-bit integers on a CPU with AVX-512 VNNI, and in bfloat16 on a GPU."""


class CnnSettings(NetworkSettings):
    """One binary network for each heading in focus, and votes among such networks."""

    random_voters: int = Field(5, ge=1)
    """Randomly started networks in a vote, beside the one that starts from Word2Vec."""
    votes_needed: int = Field(2, ge=1)
    """A heading is assigned when this many voters assign it, or all of them."""
    voting_headings: tuple[Positive | str, ...] = ()
    """Limit votes to these headings, as `focus` names them or by frequency from 1. Empty is all."""
    single_most_frequent: int = Field(4, ge=0)
    """`cnn-features-best` takes the best voter alone for this many of the commonest headings."""
    networks_at_once: int = Field(32, ge=1)
    """The most networks that train together on one GPU. Lower it if the card runs out of memory."""

    @property
    def network(self) -> NetworkSettings:
        return NetworkSettings(**self.model_dump(include=set(NetworkSettings.model_fields)))


class CnnMultiSettings(Section):
    """One network for all headings."""

    widths: tuple[Positive, ...] = Field((1, 2), min_length=1)
    """The lengths of the windows, in words."""
    filters: int = Field(48, ge=1)
    """Filters for each length of window."""
    keywords: int = Field(128, ge=1)
    """A citation's mean vector is taken over this many of its words, those of highest tf-idf."""
    attended: int = Field(48, ge=1)
    """A candidate heading attends to this many of those words."""
    candidates: int = Field(100, ge=1)
    """Headings that are scored with attention, and stored, for each citation."""
    training_candidates: int = Field(64, ge=1)
    """Headings that are scored with attention in training, among those in the batch."""
    sampled_headings: int = Field(2048, ge=1)
    """About this many headings are drawn for each batch, beside those that its citations have."""
    dropout: float = Field(0.3, ge=0, lt=1)
    """The share of keywords, pooled features and hidden units that a training step hides."""
    learning_rate: float = Field(0.015, gt=0)
    """Adagrad's, for words and headings. It falls to zero over the second half of training."""
    filter_learning_rate: float = Field(0.002, gt=0)
    """The same for the convolution."""
    batch_size: int = Field(128, ge=1)
    """Citations in a batch."""
    batches_at_once: int = Field(1, ge=1, le=64)
    """Batches whose gradients are taken together, on threads."""
    epochs: int = Field(6, ge=1)
    """Passes over the training split. A million citations need only two or three."""
    min_count: int = Field(2, ge=1)
    """A word seen fewer times in training is ignored."""
    max_words: int = Field(200_000, ge=1)
    """So is a word outside this many of the commonest."""
    rounded_products: bool = True
    """Train with bfloat16 and 8-bit products where the processor has them."""

    @property
    def step_size(self) -> int:
        return self.batch_size * self.batches_at_once
