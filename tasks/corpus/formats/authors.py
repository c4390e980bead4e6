"""Authors' names as RIS wants them. One without a comma imports as an organisation."""

import re
from functools import lru_cache

_LONGEST_NAME = 80
_SUFFIX = r"(?:,? (?P<suffix>Jr|Sr|2nd|3rd|\dth)\.?)?"
_INITIALS = r"(?P<initials>(?:[^\W\d_](?:\.[ -]?|-)?){1,4})"
_INITIALS_LAST = re.compile(rf"(?P<surname>[^,]+?),? {_INITIALS}{_SUFFIX}")
_GIVEN_FIRST = re.compile(
    r"(?P<given>[^,\d]+?) (?P<surname>(?:(?:v[ao]n|d[aeiou]|de[lnr]|dos|la|le|te[nr]) )*[^\s,\d]+)"
    + _SUFFIX
)
_ORGANISATION = re.compile(
    r"\b(?:the|of|for|on|group|team|study|trial\w*|committee|consortium|collaborat\w+|"
    r"investigators|network|society|associa\w+|organi[sz]ation|institut\w*|universi\w+|college|"
    r"council|agency|administration|cent(?:er|re)s?|department|ministry|foundation|hospital|"
    r"academy|commission|board|panel|force|initiative|project|program\w*|services?|union|bank|"
    r"nations|national|international|health|research|office|inc|ltd|et al|author)\b|[&(]",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def _with_full_stops(initials: str) -> str:
    return re.sub(r"(\w)(?!\.)", r"\1.", initials)


def surname_first(name: str) -> str:
    """``Smith JA`` as ``Smith, J.A.`` and ``Jane Doe`` as ``Doe, Jane``; others as they are."""
    is_short = len(name) <= _LONGEST_NAME and name.count(" ") <= 4
    if found := _initials_last(name):
        given = _with_full_stops(found["initials"])
    elif is_short and (found := _GIVEN_FIRST.fullmatch(name)) and not _ORGANISATION.search(name):
        given = found["given"]
    else:
        return name
    return ", ".join(filter(None, [found["surname"], given, found["suffix"]]))


def authors_in(cell: str) -> list[str]:
    """The names in a table's cell, however its exporter parts them."""
    names = re.split(r"[;|\r\n]", cell)
    if len(names) == 1:
        names = _parted_by_words_or_commas(cell.strip())
    # Scopus follows a full name with its own number for the author.
    bare = (re.sub(r" \(\d+\)$", "", name.strip()) for name in names)
    return [surname_first(name) for name in bare if name]


def _parted_by_words_or_commas(cell: str) -> list[str]:
    by_and = cell.split(" and ")
    if len(by_and) > 1 and all(name.count(",") == 1 for name in by_and):
        return by_and
    parts = re.split(r",? and |, ", cell)
    if len(parts) % 2 == 0 and all(_are_initials(part, "") for part in parts[1::2]):
        return [", ".join(pair) for pair in zip(parts[::2], parts[1::2], strict=True)]
    if _initials_last(parts[0]):
        # PubMed's list may have a group among the people, with "and" in its name.
        return cell.split(", ") if ", " in cell else parts
    # One comma alone may part a surname of several words from the given names.
    is_list = len(parts) > 2 or len(by_and) > 1
    return parts if is_list and all(surname_first(part) != part for part in parts) else [cell]


def _initials_last(name: str) -> re.Match[str] | None:
    found = _INITIALS_LAST.fullmatch(name) if len(name) <= _LONGEST_NAME else None
    if not found or not _are_initials(found["initials"], found["surname"]):
        return None
    # "On JA" and "Bank M" are people.
    return None if " " in found["surname"] and _ORGANISATION.search(found["surname"]) else found


def _are_initials(text: str, surname: str) -> bool:
    """In a name that is all capitals, a word of three letters or more is taken for a name."""
    letters = re.sub(r"[. -]", "", text)
    most = 2 if surname.isupper() and "." not in text else 4
    return letters.isupper() and len(letters) <= most
