"""Settings of the reranker."""

from pydantic import Field

from tasks.base.settings import Section


class RerankerSettings(Section):
    """Boosted trees that turn the members' evidence into probabilities."""

    members: tuple[str, ...] | None = None
    """The systems to learn from, of those that the run has. Unset is all that declare it:
    `svm-tuned`, `neighbours`, `terms`, `concepts`, `cnn-multi`, `cnn-frequent`, `encoder`, and
    those of other packages."""
    candidates: int = Field(70, ge=1)
    """How many of each member's best headings to consider."""
    trees: int = Field(250, ge=1)
    """Trees in the second, larger model."""
    depth: int = Field(6, ge=1, le=10)
    """Their depth."""
    learning_rate: float = Field(0.06, gt=0, le=1)
    """How much each of them counts."""
    folds: int = Field(2, ge=2)
    """Parts of the validation split, each predicted by trees that saw only the others."""
    max_citations: int = Field(6000, ge=10)
    """Learn from at most this many validation citations, and as many training ones."""
    training_share: float = Field(0.25, ge=0, le=0.5)
    """Also learn from this share of the training split, for which the members train again."""
    title_only_share: float = Field(0.25, ge=0, le=1)
    """Show this share of citations again without the abstract, to calibrate titles alone."""
    no_journal_share: float = Field(0.2, ge=0, le=1)
    """Hide the journal of this share, so that a missing one costs little."""
    corrections: bool = True
    """Correct each probability by the errors made on the most similar validation citations."""
    leniency: float = Field(0.5, ge=0, lt=1)
    """Lower the rarest headings' threshold by this share, which trades micro-F for macro-F."""
    rare_share: float = Field(1.5e-4, gt=0)
    """A heading in this share of training citations gets half of the leniency."""
