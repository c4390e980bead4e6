"""From the words that a model saw back to their places in the text as it was written."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import pairwise

from pipeline.service.schemas import Span
from tasks.base.citation import Citation
from tasks.corpus.markup import without_markup
from tasks.text.stems import STOP_WORDS, stems_of
from tasks.text.tokens import words_of

Located = tuple[str, int, int]

_ENTITY = re.compile(r"&(?:amp;){0,3}#?\w{1,31};")
_TAG = re.compile(r"<[^<>]*+>|&(?:amp;)?lt;(?:[^<>&]|&(?:amp;)?quot;)*+&(?:amp;)?gt;")
_LETTERS_AFTER = (40, 12, 4, 0)


@lru_cache(maxsize=4096)
def _spelling(character: str) -> str:
    """What the tokeniser makes of a character inside a word; a space is where it ends one."""
    return " ".join(words_of(f"x{character}x"))[1:-1]


def _located(spellings: list[str], pattern: str) -> list[Located]:
    """Each match in the joined spellings, with the start and stop of the characters behind it."""
    starts = [place for place, spelling in enumerate(spellings) if spelling]
    # A character runs up to the next that is spelled, so a word keeps a final accent.
    runs = pairwise([*starts, len(spellings)])
    origins = [run for run in runs for _ in spellings[run[0]]]
    return [
        (found[0], origins[found.start()][0], origins[found.end() - 1][1])
        for found in re.finditer(pattern, "".join(spellings))
    ]


def _spellings_without_markup(text: str) -> list[str]:
    """A tag is spelled as spaces, and an entity as its character."""
    spellings = list(map(_spelling, text))
    for entity in _ENTITY.finditer(text):
        if (plain := without_markup(entity[0])) != entity[0]:
            spelled = "".join(map(_spelling, plain or " "))
            spellings[entity.start() : entity.end()] = [spelled, *[""] * (len(entity[0]) - 1)]
    for tag in _TAG.finditer(text):
        if not without_markup(tag[0]):
            spellings[tag.start() : tag.end()] = " " * len(tag[0])
    return spellings


def locate_words(text: str, clean: str) -> list[Located]:
    """Each of ``words_of(clean)``, with its start and stop in ``text``.

    ``clean`` is ``text`` with any parts deleted and its entities decoded. Words are found by their
    letters, since a deleted tag may have stood inside one.
    """
    if clean == text:
        return _located(list(map(_spelling, text)), r"\S+")
    words, letters = words_of(clean), _located(_spellings_without_markup(text), r"\S")
    kept, written = "".join(words), "".join(letter for letter, _, _ in letters)
    deleted = max(len(written) - len(kept), 0)
    done = cursor = end = 0
    located: list[Located] = []
    for word in words:
        # The letters after a word tell it from the same word in a deleted part.
        sought = (kept[done : done + len(word) + after] for after in _LETTERS_AFTER)
        places = (written.find(one, cursor, done + deleted + len(one)) for one in sought)
        if (start := next((place for place in places if place >= 0), None)) is None:
            located.append((word, end, end))
        else:
            cursor = start + len(word)
            end = letters[cursor - 1][2]
            located.append((word, letters[start][1], end))
        done += len(word)
    return located


class LocatedText:
    """The words that a model saw of a citation, numbered as in ``Tokens``: the title's first."""

    def __init__(self, written: Citation, seen: Citation, stem: bool) -> None:
        title = locate_words(written.title, seen.title)
        self._words = title + locate_words(written.abstract, seen.abstract)
        self._written, self._title_length, self._stem = written, len(title), stem

    def span(self, first: int, last: int) -> Span:
        in_title = first < self._title_length
        start, stop = self._words[first][1], self._words[last][2]
        return Span(field="title" if in_title else "abstract", start=start, stop=stop)

    def quote(self, span: Span) -> str:
        text = getattr(self._written, span.field)[span.start : span.stop]
        return " ".join(without_markup(text).split())

    @cached_property
    def ngrams(self) -> dict[str, list[tuple[int, int]]]:
        """The first and last word of every use of each n-gram, by its ``Vectoriser`` name."""
        words = [word for word, _, _ in self._words]
        forms = stems_of(words) if self._stem else words
        kept = [at for at, word in enumerate(words) if word not in STOP_WORDS]
        found = defaultdict(list)
        for at in kept:
            found[forms[at]].append((at, at))
        for first, last in pairwise(kept):
            if not first < self._title_length <= last:
                found[f"{forms[first]} {forms[last]}"].append((first, last))
        return found
