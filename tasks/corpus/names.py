"""Turns headings given by name into descriptor ids."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from tasks.base.errors import InputError
from tasks.corpus.former_names import FORMER_NAMES
from tasks.corpus.heading_lists import Found, is_qualifier, split_headings
from tasks.mesh.ids import ID_PATTERN, bare_id, descriptor_id, is_uri

if TYPE_CHECKING:
    from tasks.mesh.vocabulary import Vocabulary

_BARE_IDS = re.compile(rf"(?:{ID_PATTERN}\n)*")
_SHOWN = 5
_MOST_ANSWERS = 200_000
_LONGEST_LIST = 20_000


def are_ids(headings: Iterable[str]) -> bool:
    return _BARE_IDS.fullmatch("\n".join([*headings, ""])) is not None


def _exact(name: str) -> str:
    return " ".join(name.replace("*", "").casefold().split())


def _loose(name: str) -> str:
    """Alike for "Antigens, CD4" and "CD4 Antigen", the way most headings get renamed."""
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9+]+", plain.replace("'s", ""))
    return " ".join(sorted(word.removesuffix("s") if len(word) > 3 else word for word in words))


class HeadingResolver:
    """Loads its vocabulary when the first name turns up, and counts the names that it lacks."""

    def __init__(self, load: Callable[[], "Vocabulary"]) -> None:
        self._load = load
        self._answers: dict[tuple[str, bool], Found] = {}
        self._any_resolved = False
        self.unknown: Counter[str] = Counter()

    def resolve(self, headings: Iterable[str]) -> list[str]:
        """Distinct ids in the order given. An id stands even if the vocabulary lacks it."""
        ids, headings = [], list(headings)
        if len(self._answers) > _MOST_ANSWERS:
            self._answers.clear()
        alone = len(headings) == 1
        for heading in headings:
            if (found := self._answers.get((heading, alone))) is None:
                found = self._answers[heading, alone] = self._find(heading, alone)
            for name, ui in found:
                if ui:
                    ids.append(ui)
                else:
                    self.unknown[name] += 1
        self._any_resolved |= bool(ids)
        return list(dict.fromkeys(ids))

    def warning(self) -> str | None:
        if not self.unknown:
            return None
        return (
            f"Headings left out as not in the vocabulary: {self.unknown.total():,} ({self._shown})."
        )

    def check(self, where: str) -> None:
        """Refuse an input that has headings, none of them known."""
        if self.unknown and not self._any_resolved:
            raise InputError(
                f"No heading in {where} is in the vocabulary ({self._shown}); give its names or "
                "ids, or another --vocabulary."
            )

    @property
    def _shown(self) -> str:
        names = [repr(name[:60]) for name, _ in self.unknown.most_common(_SHOWN)]
        return ", ".join(names) + (", ..." if len(self.unknown) > _SHOWN else "")

    def _find(self, text: str, alone: bool) -> Found:
        """A citation's only text is likely a list. One of several is more likely a former name."""
        written = bare_id(text)
        if are_ids([written]) or is_uri(written):
            return [(text, written if are_ids([written]) else self._vocabulary.find_id(written))]
        name, *qualifiers = text.strip("* ").split("/")
        if not all(map(is_qualifier, qualifiers)):
            name = text
        if ui := self._exactly(name.strip()) or (None if alone else self._loosely(name)):
            return [(text, ui)]
        if len(text) > _LONGEST_LIST:
            return [(text[:_LONGEST_LIST], None)]
        listed = split_headings(text, self._exactly, self._loosely)
        known = sum(1 for _, ui in listed if ui)
        if alone and known < len(listed) and (ui := self._loosely(name)):
            return [(text, ui)]
        # Both halves of an unknown inverted name may be headings.
        is_inverted = "," in re.split(r"[/\[]", text)[0] and len(listed) > 1
        enough = 1 if not is_inverted else 2 if alone else 3
        return listed if known >= enough else [(text, None)]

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
        return self._load()

    @cached_property
    def _by_exact_name(self) -> dict[str, str | None]:
        known = self._vocabulary.headings.numbers
        former = {_exact(name): ui for name, ui in FORMER_NAMES.items() if ui in known}
        return former | self._index(_exact)

    @cached_property
    def _by_loose_name(self) -> dict[str, str | None]:
        return self._index(_loose) | {"": None}

    def _index(self, key_of: Callable[[str], str]) -> dict[str, str | None]:
        """A name outranks an entry term. A key that two descriptors share stands for neither."""
        vocabulary = self._vocabulary
        index: dict[str, str | None] = {}
        for spellings in (vocabulary.terms, [[name] for name in vocabulary.names]):
            level: dict[str, str | None] = {}
            for ui, own in zip(vocabulary.headings.entries, spellings, strict=True):
                for key in map(key_of, own):
                    level[key] = ui if level.get(key, ui) == ui else None
            index |= level
        return index
