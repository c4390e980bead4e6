"""How many of a set of citations carry each heading."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pipeline.indexer import Indexer
from tasks.base.citation import Citation
from tasks.model.model import Model


class OwnHeadings:
    """The headings that files give their citations. Read the files with its ``resolver``."""

    def __init__(self, model: Model) -> None:
        self._known = model.headings.numbers
        self.resolver = model.resolver()
        """Its ``warning`` tells of the headings that the model's vocabulary lacks."""

    def of(self, citation: Citation) -> dict[str, bool] | None:
        """Descriptor ids, each with whether it is a major topic.

        None if the file gives none, or only meshline's unreviewed suggestions.
        """
        if citation.reviewed is False:
            return None
        major = {label.rpartition("/Q")[0] or label for label in citation.major or ()}
        own = {ui: ui in major for ui in citation.mesh if ui in self._known}
        self.resolver.unknown.update(ui for ui in citation.mesh if ui not in own)
        return own if own or citation.reviewed else None


@dataclass
class HeadingCount:
    ui: str
    name: str
    citations: list[int] = field(default_factory=list)
    """The numbers, from 1, of the citations that carry it."""
    major: int = 0
    """In how many of them it is a major topic."""


class HeadingCounts:
    """Counts each citation's own headings if it has any, and otherwise the suggested ones."""

    def __init__(
        self, indexer: Indexer, own: OwnHeadings, citations: Iterable[Citation], workers: int
    ) -> None:
        self.ids: list[str | None] = []
        """Of every citation, in order."""
        self.sources = Counter[str]()
        """How many citations were ``own``, ``reviewed`` and ``suggested``."""
        self._model, self._own = indexer.model, own
        self._counts: dict[str, HeadingCount] = {}
        self._unindexed: list[int] = []
        found = indexer.stream(self._count_own(citations), workers=workers)
        for place, one in enumerate(found):
            self._add(self._unindexed[place], {each.ui: bool(each.major) for each in one.headings})

    def rows(self) -> list[HeadingCount]:
        """The commonest first, then those that are more often major, then by name."""
        for one in self._counts.values():
            one.citations.sort()
        return sorted(
            self._counts.values(), key=lambda one: (-len(one.citations), -one.major, one.name)
        )

    def _count_own(self, citations: Iterable[Citation]) -> Iterator[Citation]:
        """Passes on those that need suggestions."""
        for number, citation in enumerate(citations, 1):
            self.ids.append(citation.id)
            if (own := self._own.of(citation)) is None:
                self.sources["suggested"] += 1
                self._unindexed.append(number)
                yield citation
            else:
                self.sources["reviewed" if citation.reviewed else "own"] += 1
                self._add(number, own)

    def _add(self, number: int, headings: Mapping[str, bool]) -> None:
        for ui, major in headings.items():
            if not (count := self._counts.get(ui)):
                count = self._counts[ui] = HeadingCount(ui, self._model.name_of(ui))
            count.citations.append(number)
            count.major += major
