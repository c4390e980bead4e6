"""What a member can say of why it scores a heading."""

from collections.abc import Sequence
from typing import NamedTuple


class Reasons(NamedTuple):
    """For one heading of one citation. A member fills in the parts that it has."""

    spans: Sequence[tuple[int, int]] = ()
    """Where the text names the heading: the first token and the one after the last."""
    features: Sequence[tuple[int, float]] = ()
    """Columns of ``batch.features`` with what each adds to the score, greatest first."""
    similar: Sequence[tuple[int, float]] = ()
    """Rows of the training split that have the heading, with their similarity, closest first."""
    compared: int = 0
    """How many similar training citations were looked at."""
    note: str = ""
    """Any other reason, as a plain sentence."""

    def filled_from(self, other: "Reasons") -> "Reasons":
        """With ``other``'s parts in place of those that are empty."""
        return other._replace(**{name: part for name, part in self._asdict().items() if part})
