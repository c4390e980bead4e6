"""Turns the rest of a record into ids that agree with its headings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from tasks.base.citation import Citation
from tasks.base.errors import DownloadError
from tasks.corpus.heading_lists import Heading, as_typed, split_headings
from tasks.mesh.concepts import Concept
from tasks.mesh.ids import CONCEPT_PATTERN, ID_PATTERN, QUALIFIER_PATTERN, concept_id, descriptor_id
from tasks.mesh.labels import JOURNAL_ARTICLE

if TYPE_CHECKING:
    from tasks.corpus.names import HeadingResolver

LoadConcepts = Callable[[], Iterable[Concept]]

_IDS = re.compile(rf"(?:(?:{ID_PATTERN}(?:/{QUALIFIER_PATTERN})?|{CONCEPT_PATTERN})\n)*+")
_QUALIFIER = re.compile(r"/\w+")
# MEDLINE writes a registry number, or 0, and then the name in brackets.
_REGISTERED = re.compile(r"(?:EC )?\S+ ?\((.+)\)\.?")
_BEFORE_NUMBER = re.compile(r"(?<=\))[.,]? +(?=(?:0|EC \S+|\d+-\d\d-\d|[0-9A-Z]{10}) \()")
_LONGEST_LIST = 20_000
_REMEMBERED = 100_000


def has_only_ids(citation: Citation) -> bool:
    """Whether its headings and parts are ids already, and each pair and star is on a heading."""
    mesh = citation.mesh
    attached = "\n".join([*(citation.subheadings or ()), *(citation.major or ()), ""])
    others = "\n".join([*(citation.publication_types or ()), *(citation.substances or ()), ""])
    return _IDS.fullmatch(attached + others) is not None and (
        not attached or set(mesh).issuperset(_QUALIFIER.sub("", attached).split())
    )


class PartResolver:
    """A part with a name that cannot be resolved becomes unknown, and the name is counted."""

    def __init__(self, headings: "HeadingResolver", load_concepts: LoadConcepts | None) -> None:
        self._headings, self._load_concepts = headings, load_concepts
        self._types_in = lru_cache(_REMEMBERED)(self._find_types)
        self._substances_in = lru_cache(_REMEMBERED)(self._find_substances)
        self._is_offline = False
        self.unknown: Counter[str] = Counter()

    def resolve(self, citation: Citation, headings: Sequence[Heading]) -> None:
        """``headings`` are the citation's own, whose ids its ``mesh`` now holds."""
        if citation.mesh:
            citation.subheadings = self._subheadings(citation.subheadings, headings)
            citation.major = self._major(citation.major, headings)
        else:
            citation.subheadings = citation.major = None
            citation.substances = citation.substances if citation.reviewed else None
        citation.publication_types = self._ids(citation.publication_types, self._types_in)
        citation.substances = self._ids(citation.substances, self._substances_in)

    def _subheadings(
        self, given: Sequence[str] | None, headings: Sequence[Heading]
    ) -> list[str] | None:
        listed = self._among(given or (), headings)
        if listed is None:
            return None
        doubts = [name for one in (*headings, *listed) for name in one.unknown_qualifiers]
        doubts += [one.text for one in listed if not one.subheadings and not one.unknown_qualifiers]
        pairs = [pair for one in (*headings, *listed) for pair in one.subheadings]
        return None if given is None and not pairs and not doubts else self._unless(doubts, pairs)

    def _major(self, given: Sequence[str] | None, headings: Sequence[Heading]) -> list[str] | None:
        listed = self._among(given or (), headings)
        if listed is None:
            return None
        major = [label for one in headings for label in one.major]
        for one in listed:
            major += one.major or one.subheadings or [one.ui or ""]
        return None if given is None and not major else list(dict.fromkeys(major))

    def _among(self, given: Sequence[str], headings: Sequence[Heading]) -> list[Heading] | None:
        """Those that are also headings, or None if one is an unknown name that they lack."""
        if not given:
            return []
        listed = self._headings.find(given)
        if doubts := [one.text for one in listed if not one.ui]:
            left_out = {_descriptor_key(one.text) for one in headings if not one.ui}
            if doubts := [text for text in doubts if _descriptor_key(text) not in left_out]:
                self.unknown.update(doubts)
                return None
        mesh = {one.ui for one in headings}
        return [one for one in listed if one.ui and one.ui in mesh]

    def _ids(
        self, given: Sequence[str] | None, find: Callable[[str], list[str] | None]
    ) -> list[str] | None:
        if given is None:
            return None
        found = [find(text[:_LONGEST_LIST]) for text in given]
        doubts = [text for text, ids in zip(given, found, strict=True) if ids is None]
        return self._unless(doubts, [ui for ids in found for ui in ids or ()])

    def _unless(self, doubts: list[str], ids: list[str]) -> list[str] | None:
        if doubts:
            self.unknown.update(text[:200] for text in doubts)
        return None if doubts else list(dict.fromkeys(ids))

    def _find_types(self, text: str) -> list[str] | None:
        if ui := self._type(text):
            return [ui]
        ids = [one.ui for one in split_headings(text, self._type, lambda _: None)]
        return list(filter(None, ids)) if ids and all(ids) else None

    def _type(self, name: str) -> str | None:
        if name.casefold() == "journal article":
            return JOURNAL_ARTICLE
        # Parting a list takes the full stop off "Research Support, U.S. Gov't, P.H.S."
        return self._descriptor(name, "V") or self._descriptor(f"{name}.", "V")

    def _find_substances(self, text: str) -> list[str] | None:
        ids = [self._substance(one) for one in _BEFORE_NUMBER.split(text)]
        return list(filter(None, ids)) if all(ids) else None

    def _substance(self, text: str) -> str | None:
        """Descriptors are tried first, since the concepts take seconds to load."""
        registered = _REGISTERED.fullmatch(text)
        names = [text, text.rstrip("."), *(registered.groups() if registered else ())]
        for find in (concept_id, self._descriptor, lambda name: self._concepts.get(_key(name))):
            if ui := next(filter(None, map(find, names)), None):
                return ui
        return None

    def _descriptor(self, name: str, category: str = "") -> str | None:
        """Records that are not indexed yet must convert without a network too."""
        if (ui := descriptor_id(name)) or self._is_offline:
            return ui
        try:
            return self._headings.named(name, category)
        except DownloadError:
            self._is_offline = True
            return None

    @cached_property
    def _concepts(self) -> dict[str, str | None]:
        """A name outranks a synonym. A synonym that two concepts share stands for neither."""
        names: dict[str, str | None] = {}
        index: dict[str, str | None] = {}
        for concept in self._load_concepts() if self._load_concepts else ():
            names[_key(concept.name)] = concept.ui
            for key in map(_key, concept.synonyms):
                index[key] = concept.ui if index.get(key, concept.ui) == concept.ui else None
        index.update(names)
        return index


def _key(name: str) -> str:
    """Without blanks, since MEDLINE text wraps a long chemical name where it has none.

    meshline's own lists give a comma for a name's semicolon.
    """
    return "".join(as_typed(name).split()).replace(";", ",")


def _descriptor_key(text: str) -> str:
    return _key(text.partition("/")[0].strip("* "))
