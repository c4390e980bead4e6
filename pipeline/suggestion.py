"""What ``Indexer`` gives for one citation."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from tasks.base.citation import Citation
from tasks.mesh.labels import CHECK_TAGS

REVIEWED_FIELDS = ("title", "abstract", "journal", "year", "id_is_local")
"""What JSON and Parquet also say of a reviewed citation, since learning needs its text."""

_NAME = attrgetter("name")


class Label(NamedTuple):
    """A publication type or a substance, with its probability."""

    ui: str
    name: str
    score: float


class Subheading(NamedTuple):
    """A qualifier of one heading, with the pair's probability and whether it has the star."""

    ui: str
    name: str
    score: float
    major: bool = False


class Heading(Label):
    """A descriptor with its system's score. As a tuple it is those three, whatever else it has."""

    major: bool | None = None
    """Whether it is a major topic; None if the model does not tell."""
    subheadings: Sequence[Subheading] | None = None
    """Best first; None if the model does not tell."""

    def having(self, major: bool | None, subheadings: Sequence[Subheading] | None) -> "Heading":
        made = Heading(*self)
        made.major, made.subheadings = major, subheadings
        return made

    @property
    def as_medline(self) -> str:
        """As MEDLINE writes it: ``Asthma/*drug therapy/genetics``, or ``*Asthma``."""
        names, starred = "", False
        for _, name, _, major in sorted(self.subheadings or (), key=_NAME):
            names += f"/*{name}" if major else f"/{name}"
            starred |= major
        return f"*{self.name}{names}" if self.major and not starred else self.name + names

    @property
    def starred_ids(self) -> list[str]:
        """What carries a star, as in ``Citation.major``: its pairs, or else the descriptor."""
        pairs = [f"{self.ui}/{one.ui}" for one in self.subheadings or () if one.major]
        return pairs or ([self.ui] if self.major else [])

    def to_dict(self) -> dict[str, Any]:
        line: dict[str, Any] = {"ui": self.ui, "name": self.name, "score": self.score}
        if self.major is not None:
            line["major"] = self.major
        if self.subheadings is not None:
            line["subheadings"] = [
                {"ui": ui, "name": name, "score": score, "major": major}
                for ui, name, score, major in self.subheadings
            ]
        return line


@dataclass(frozen=True, slots=True)
class Suggestion:
    """The record for one citation, each part best first. A part that the model lacks is None."""

    citation: Citation
    headings: list[Heading]
    fallback: str
    """The likeliest descriptor's id even when none is chosen, for formats that demand one."""
    unreadable: bool = False
    """Whether it has no headings because the model knows too few of its words."""
    publication_types: list[Label] | None = None
    substances: list[Label] | None = None
    reviewed: bool | None = None
    """Whether a person has gone over it, so that it may be learned from. None outside a review."""
    rejected: Collection[str] = ()
    """The names of the headings that the person took away."""

    @property
    def id(self) -> str | None:
        return self.citation.id

    @property
    def in_reading_order(self) -> list[Heading]:
        """The headings with major topics first and check tags last, if the model gives stars."""
        if all(one.major is None for one in self.headings):
            return self.headings
        return sorted(self.headings, key=lambda one: (not one.major, one.ui in CHECK_TAGS))

    def as_citation(self) -> Citation:
        """Its citation with this record, which is learned from only if it was reviewed."""
        headings, lists = self.headings, (self.publication_types, self.substances)
        types, substances = (None if own is None else [one.ui for one in own] for own in lists)
        pairs = [f"{one.ui}/{pair.ui}" for one in headings for pair in one.subheadings or ()]
        stars = [id for one in headings for id in one.starred_ids]
        return replace(
            self.citation,
            mesh=[one.ui for one in headings],
            subheadings=pairs if any(one.subheadings is not None for one in headings) else None,
            major=stars if any(one.major is not None for one in headings) else None,
            publication_types=types,
            substances=substances,
            indexing="curated" if self.reviewed else "automated",
            reviewed=bool(self.reviewed),
        )

    def to_dict(self) -> dict[str, Any]:
        """As a line of ``meshline predict --format jsonl``."""
        line: dict[str, Any] = {"id": self.id, "doi": self.citation.doi}
        line["headings"] = [heading.to_dict() for heading in self.headings]
        for part in ("publication_types", "substances"):
            if (labels := getattr(self, part)) is not None:
                line[part] = [label._asdict() for label in labels]
        if self.reviewed:
            line |= {name: getattr(self.citation, name) for name in REVIEWED_FIELDS}
            line["reviewed"] = True
        return line | {"unreadable": True} if self.unreadable else line


def with_parts(
    suggestions: Iterable[Suggestion], parts: Collection[str] | None
) -> tuple[Iterable[Suggestion], Collection[str]]:
    """The same suggestions, with ``parts`` or else those of the first one that has a heading."""
    if parts is not None:
        return suggestions, parts
    rest, seen = iter(suggestions), []
    for one in rest:
        seen.append(one)
        if one.headings:
            break
    headings = seen[-1].headings if seen else []
    holders: dict[str, Sequence[object]] = {
        **dict.fromkeys(("major", "subheadings"), headings),
        **dict.fromkeys(("publication_types", "substances"), seen),
    }
    parts = [p for p, some in holders.items() if any(getattr(one, p) is not None for one in some)]
    return chain(seen, rest), parts
