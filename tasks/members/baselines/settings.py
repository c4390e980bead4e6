"""Settings of the CNN paper's baselines."""

from pydantic import Field

from tasks.base.settings import Section


class BaselineSettings(Section):
    """`nb`, `lr`, `svm-huber`, `ada` and `ada-over`, one model for each focus heading."""

    nb_smoothing: float = Field(default=0.1, gt=0)
    """Added to each feature's sum in each class."""
    lr_cost: float = Field(default=100.0, gt=0)
    """Logistic regression's C. Rows of unit length need a large one."""
    huber_cost: float = Field(default=4.0, gt=0)
    """How much the modified Huber loss weighs against the regulariser."""
    huber_epochs: int = Field(default=20, ge=1)
    """Passes of stochastic gradient descent."""
    ada_rounds: int = Field(default=200, ge=1)
    """Stumps that AdaBoost fits."""
    ada_features: int = Field(default=1000, ge=1)
    """The stumps choose among this many n-grams, those most tied to the heading by χ²."""
    ada_balance: float = Field(default=0.5, gt=0, le=1)
    """`ada-over` counts a positive `(negatives / positives) ^ ada_balance` times."""
