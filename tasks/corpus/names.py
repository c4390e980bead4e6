"""Turns headings given by name into descriptor ids."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.former_names import FORMER_NAMES
from tasks.corpus.heading_lists import (
    Heading,
    as_typed,
    has_qualifier,
    heading_of,
    split_headings,
    without_qualifiers,
)
from tasks.corpus.record_parts import LoadConcepts, PartResolver, has_only_ids
from tasks.mesh.ids import ID_PATTERN, bare_id, descriptor_id, is_uri

if TYPE_CHECKING:
    from tasks.mesh.vocabulary import Vocabulary

_BARE_IDS = re.compile(rf"(?:{ID_PATTERN}\n)*")
_ID = re.compile(ID_PATTERN)
_SHOWN = 5
_MOST_ANSWERS = 200_000
_LONGEST_LIST = 20_000


def are_ids(headings: Iterable[str]) -> bool:
    return _BARE_IDS.fullmatch("\n".join([*headings, ""])) is not None


def is_resolved(citation: Citation) -> bool:
    return are_ids(citation.mesh) and has_only_ids(citation)


def _exact(name: str) -> str:
    return " ".join(as_typed(name).replace("*", "").split())


def _loose(name: str) -> str:
    """Alike for "Antigens, CD4" and "CD4 Antigen", the way most headings get renamed."""
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9+]+", plain.replace("'s", ""))
    return " ".join(sorted(word.removesuffix("s") if len(word) > 3 else word for word in words))


def _shown(names: Counter[str]) -> str:
    shown = [repr(name[:60]) for name, _ in names.most_common(_SHOWN)]
    return ", ".join(shown) + (", ..." if len(names) > _SHOWN else "")


class HeadingResolver:
    """Loads its vocabulary when the first name turns up, and counts the names that it lacks.

    Without ``load`` it knows only ids. ``concepts`` is called for the first substance whose name
    is no descriptor's.
    """

    def __init__(
        self, load: Callable[[], "Vocabulary"] | None, concepts: LoadConcepts | None = None
    ) -> None:
        self._load = load
        self._answers: tuple[dict[str, list[Heading]], ...] = ({}, {})
        self._any_resolved = False
        self.unknown: Counter[str] = Counter()
        self.given_names: dict[str, str] = {}
        """By id, where ``read_citations`` found both."""
        self.parts = PartResolver(self, concepts)

    def resolve(self, headings: Iterable[str]) -> list[str]:
        """Distinct ids in the order given. An id stands even if the vocabulary lacks it."""
        return self._ids(self.find(list(headings)))

    def resolve_record(self, citation: Citation) -> Citation:
        """Turns its headings and the rest of its record into ids, in place."""
        if is_resolved(citation):
            citation.mesh = list(dict.fromkeys(citation.mesh))
            self._any_resolved |= bool(citation.mesh)
        else:
            headings = self.find(citation.mesh)
            citation.mesh = self._ids(headings)
            self.parts.resolve(citation, headings)
        return citation

    def find(self, texts: Sequence[str]) -> list[Heading]:
        """The headings in these texts, known or not."""
        alone = len(texts) == 1
        answers, headings = self._answers[alone], []
        if len(answers) > _MOST_ANSWERS:
            answers.clear()
        for text in texts:
            if (found := answers.get(text)) is None:
                found = answers[text] = self._find(text, alone)
            headings += found
        return headings

    def named(self, name: str, category: str = "") -> str | None:
        """The descriptor of this very name or entry term, unless its trees are all elsewhere."""
        if not self._load or not (ui := self._by_exact_name.get(_exact(name))):
            return None
        trees = self._vocabulary.trees[self._vocabulary.headings.numbers[ui]] if category else ()
        return ui if not trees or any(tree.startswith(category) for tree in trees) else None

    def warning(self) -> str | None:
        if not self.unknown:
            return None
        count, shown = self.unknown.total(), _shown(self.unknown)
        return f"Headings left out as not in the vocabulary: {count:,} ({shown})."

    def parts_warning(self) -> str | None:
        if not (names := self.parts.unknown):
            return None
        return (
            f"Names of qualifiers, publication types or substances not found: {names.total():,} "
            f"({_shown(names)}). Each leaves that part of its record unknown. To name a "
            "list of supplementary concepts, use convert --concepts or set corpus.concepts."
        )

    def check(
        self, where: str, advice: str = "give its names or ids, or another --vocabulary"
    ) -> None:
        """Refuse an input that has headings, none of them known."""
        if self.unknown and not self._any_resolved:
            raise InputError(
                f"No heading in {where} is in the vocabulary ({_shown(self.unknown)}); {advice}."
            )

    def _ids(self, headings: list[Heading]) -> list[str]:
        ids = [one.ui for one in headings if one.ui]
        if len(ids) < len(headings) and self._load:
            self.unknown.update(one.text for one in headings if not one.ui)
        self._any_resolved |= bool(ids)
        return list(dict.fromkeys(ids))

    def _find(self, text: str, alone: bool) -> list[Heading]:
        """A citation's only text is likely a list. One of several is more likely a former name."""
        if not self._load and not _ID.search(text):
            return [Heading(text, None)]
        starred, qualifiers = without_qualifiers(text)
        name = starred.strip("* ")
        if are_ids([ui := bare_id(name)]):
            return [heading_of(text, ui, starred, qualifiers)]
        if not self._load:
            return [Heading(text, None)]
        if whole := self._vocabulary.find_id(text):
            return [Heading(text, whole)]
        if is_uri(ui):
            return [heading_of(text, self._vocabulary.find_id(ui), starred, qualifiers)]
        # Qualifiers in brackets, or parted by commas, are no part of a former name.
        may_be_former = not has_qualifier(name)
        if found := self._exactly(name) or (may_be_former and not alone and self._loosely(name)):
            return [heading_of(text, found, starred, qualifiers)]
        if len(text) > _LONGEST_LIST:
            return [Heading(text[:_LONGEST_LIST], None)]
        listed = split_headings(text, self._exactly, self._loosely)
        known = sum(1 for one in listed if one.ui)
        if alone and known < len(listed) and may_be_former and (found := self._loosely(name)):
            return [heading_of(text, found, starred, qualifiers)]
        # Both halves of an unknown inverted name may be headings.
        is_inverted = "," in re.split(r"[/\[]", text)[0] and len(listed) > 1
        enough = 1 if not is_inverted else 2 if alone else 3
        return listed if known >= enough else [Heading(text, None)]

    def _exactly(self, name: str) -> str | None:
        if ui := descriptor_id(name) or self._vocabulary.find_id(name):
            return ui
        # A heading that gave its name to a publication type now ends in "as Topic".
        names = self._by_exact_name
        return names.get(key := _exact(name)) or names.get(f"{key} as topic")

    def _loosely(self, name: str) -> str | None:
        return self._by_loose_name.get(_loose(name))

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        assert self._load
        return self._load()

    @cached_property
    def _by_exact_name(self) -> dict[str, str | None]:
        return _index(self._vocabulary, _exact)

    @cached_property
    def _by_loose_name(self) -> dict[str, str | None]:
        return _index(self._vocabulary, _loose)


# The service makes a resolver for each upload.
@lru_cache(maxsize=2)
def _index(vocabulary: "Vocabulary", key_of: Callable[[str], str]) -> dict[str, str | None]:
    """A name outranks an entry term. A key that two descriptors share stands for neither."""
    index: dict[str, str | None] = {}
    if key_of is _exact:
        known = vocabulary.headings.numbers
        index = {_exact(name): ui for name, ui in FORMER_NAMES.items() if ui in known}
    for spellings in (vocabulary.terms, [[name] for name in vocabulary.names]):
        level: dict[str, str | None] = {}
        for ui, own in zip(vocabulary.headings.entries, spellings, strict=True):
            for key in map(key_of, own):
                level[key] = ui if level.get(key, ui) == ui else None
        index |= level
    return index | {"": None}
