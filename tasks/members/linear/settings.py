"""Settings of the linear models."""

from pydantic import Field

from tasks.base.settings import Section


class SvmSettings(Section):
    """One L2-regularised, L2-loss SVM for each heading."""

    cost: float = Field(default=1.0, gt=0, le=100)
    """LIBLINEAR's C: how much the loss weighs against the regulariser."""
    tolerance: float = Field(default=0.01, ge=1e-3, le=1)
    """LIBLINEAR's stopping tolerance. The duality gap must also be within a tenth of it."""
    boost: float = Field(default=0.0, ge=0, le=1000)
    """A rare heading's positives weigh `1 + boost / positives`."""
    boost_below: int = Field(default=100, ge=0)
    """A heading with fewer training citations is rare."""
    prune: float = Field(default=0.02, ge=0)
    """Smaller weights are not stored."""
    max_weights: int = Field(default=100_000_000, ge=1)
    """Only this many of the largest are. Each takes 8 bytes of memory and under 2 of disk."""
    candidates: int = Field(default=100, ge=1)
    """Scores kept for each citation, besides those of its assigned headings."""


class TunedSvmSettings(SvmSettings):
    """The SVMs that favour the positives of rare headings."""

    cost: float = Field(default=0.33, gt=0, le=100)
    """LIBLINEAR's C: how much the loss weighs against the regulariser."""
    boost: float = Field(default=100.0, ge=0, le=1000)
    """A rare heading's positives weigh `1 + boost / positives`."""
    prune: float = Field(default=0.1, ge=0)
    """Smaller weights are not stored."""


class CountSettings(Section):
    """The L2-loss SVR that predicts how many headings a citation has."""

    cost: float = Field(default=1.0, gt=0, le=100)
    """LIBLINEAR's C."""
    epsilon: float = Field(default=0.1, ge=0)
    """A smaller error costs nothing."""
    tolerance: float = Field(default=0.001, ge=1e-5, le=1)
    """Stop when the gradient has fallen to this share of its first size."""


class LinearSettings(Section):
    """`svm`, `svm-tuned` and `metalabeler`."""

    host_keys = ("shards", "predict_shards")

    svm: SvmSettings = SvmSettings()
    """The plain SVMs, which `metalabeler` ranks by."""
    tuned: TunedSvmSettings = TunedSvmSettings()
    """`svm-tuned`."""
    count: CountSettings = CountSettings()
    """Cuts the rankings of `metalabeler` and `llda`."""
    shards: int = Field(default=2, ge=1, le=1024)
    """Tasks that share the headings in training. The result does not depend on it."""
    predict_shards: int = Field(default=1, ge=1, le=1024)
    """Tasks that share a split's citations in prediction."""
