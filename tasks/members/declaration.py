"""All that the pipeline knows of a member before it trains or loads one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from tasks.base.settings import Section
    from tasks.members.member import Member


@dataclass(frozen=True)
class Declaration:
    """One system. The settings, the graph, loading and the reranker's inputs follow from it."""

    name: str
    """In settings, tables and model folders: lower case, digits and hyphens."""
    member: "type[Member] | str"
    """Its class, or ``module:Class`` to put off importing a heavy library until it is used."""
    section: str | None = None
    """The table of settings that ``train`` gets. A dotted name picks one inside another's."""
    settings: "type[Section] | None" = None
    """That table's schema, unless another declaration gives it."""
    needs: Sequence[str] | Callable[[Any], Sequence[str]] = ()
    """The systems whose predictions it reads, or a function from the run's settings to them."""
    uses: Sequence[Literal["features", "word2vec", "focus", "concepts"]] = ("features",)
    """What it reads besides tokens. With ``focus`` it is trained for only those headings, and
    with ``concepts`` it is left out of a run that has no supplementary concepts."""
    wants_gpu: bool = False
    feeds_reranker: bool = False
    """Whether the reranker learns from it when ``reranker.members`` is unset."""
    options: Mapping[str, str | int | bool] = field(default_factory=dict)
    """What tells apart several declarations of one class."""
    version: int = 1
    """Raise it when the same data and settings come to give another member."""
    summary: str = field(default="", kw_only=True)
    """What it is, in a sentence for the report's readers."""

    trains_on_needs: bool = True
    """Whether training waits for the systems in ``needs``, or only prediction does."""
    learns_from_validation: bool = False
    """Then a refit keeps it and, unless it is an ensemble, it stores cross-fitted predictions."""
    is_ensemble: bool = False
    """Then it does not compete in MULE, and it is also scored with the outside members."""
    held_out: Callable[[Any], tuple[float, int]] | None = None
    """From its table, a share and a most of the training citations to retrain its needs without."""
    trains_once: Callable[[Any], bool] | None = field(default=None, kw_only=True)
    """From its table, whether the copy without those citations is, to save time, the only one."""
    plan: str | None = None
    """``module:function`` from a ``Request`` to a ``System``, to train it as a fan of tasks."""
    modules: tuple[str, ...] = ()
    """Fork-safe modules that training imports, which a worker then loads only once."""
    priority: int = 0
    """Of two stages that are ready, the higher starts first."""

    @property
    def member_class(self) -> "type[Member]":
        return resolve_name(self.member) if isinstance(self.member, str) else self.member

    @property
    def class_path(self) -> str:
        named = self.member
        return named if isinstance(named, str) else f"{named.__module__}:{named.__qualname__}"

    def needs_in(self, settings: object) -> tuple[str, ...]:
        return tuple(self.needs(settings) if callable(self.needs) else self.needs)
