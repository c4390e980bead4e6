"""Settings of the network for all headings."""

from pydantic import Field, PositiveInt

from tasks.base.settings import Section


class CnnMultiSettings(Section):
    """One network for all headings."""

    widths: tuple[PositiveInt, ...] = Field((1, 2), min_length=1)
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
    epochs: int = Field(4, ge=1)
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
