"""Takes written headings apart: their stars and qualifiers, and the commas and slashes of lists."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tasks.mesh.qualifiers import qualifier_id

Lookup = Callable[[str], str | None]


class Heading(NamedTuple):
    text: str
    """As written."""
    ui: str | None
    subheadings: Sequence[str] = ()
    major: Sequence[str] = ()
    unknown_qualifiers: Sequence[str] = ()


# Ovid writes "Stroke/pc, dt [Prevention & Control, Drug Therapy]", and Cochrane "Stroke [therapy]".
_BRACKETED = re.compile(r"(/[a-z]{2}(?:, ?[a-z]{2}){0,20})? \[([^\[\]]*)\]|(?<=\w) (?=\*\w)")
_SEPARATOR = re.compile(r"( ?/ ?|, ?|\. )")
_ABBREVIATION = re.compile(r"[a-z]{2}", re.IGNORECASE)
_AFTER_MARK = re.compile(r"(?:[/\[]|--)([^/\[\],]{4,50})")
_TYPOGRAPHY = str.maketrans("‘’′‐‑–", "'''---")
_MOST_PIECES_IN_A_NAME = 7


def as_typed(name: str) -> str:
    """In lower case, with a word processor's apostrophes and dashes as NLM types them."""
    return (name if name.isascii() else name.translate(_TYPOGRAPHY)).casefold()


def is_qualifier(text: str) -> bool:
    """Any two letters pass, since Ovid has abbreviations that NLM has not."""
    return bool(qualifier_id(text) or _ABBREVIATION.fullmatch(text.strip("* ")))


def has_qualifier(text: str) -> bool:
    """Abbreviations do not count, since "PET/CT" has one."""
    return any(map(qualifier_id, _AFTER_MARK.findall(text)))


def without_qualifiers(text: str) -> tuple[str, list[str]]:
    """One heading's name, still with its star, and the qualifiers that end it."""
    pieces = text.rstrip("/ ").split("/")
    end = len(pieces)
    while end > 1 and is_qualifier(pieces[end - 1]):
        end -= 1
    return "/".join(pieces[:end]), pieces[end:]


def heading_of(text: str, ui: str | None, name: str, qualifiers: Sequence[str]) -> Heading:
    """``name`` and ``qualifiers`` are as written, each with its star if it has one."""
    if not ui:
        return Heading(text, None)
    is_starred = "*" in name
    # Ovid, which abbreviates qualifiers, writes a pair's star before the descriptor.
    stars_pairs = is_starred and qualifiers and all(map(_ABBREVIATION.fullmatch, qualifiers))
    pairs, major, unknown = [], [ui] if is_starred and not stars_pairs else [], []
    for written in qualifiers:
        if qualifier := qualifier_id(written):
            pairs.append(f"{ui}/{qualifier}")
        else:
            unknown.append(written.strip("* "))
        if stars_pairs or "*" in written:
            major.append(pairs[-1] if qualifier else ui)
    return Heading(text, ui, pairs, major, unknown)


def split_headings(text: str, exact: Lookup, loose: Lookup) -> list[Heading]:
    """The longest name wins, so "Infant, Newborn" is one heading and "Infant, Male" two."""
    # Library catalogues and repositories write "Stroke--therapy".
    text = re.sub(" ?-- ?", "/", " ".join(text.split()))
    tokens = ["", *_SEPARATOR.split(_BRACKETED.sub(_with_slashes, text))]
    separators, pieces = tokens[::2], tokens[1::2]
    found: list[tuple[str, str | None, str, list[str]]] = []
    at, after_qualifier = 0, False
    while at < len(pieces):
        piece, separator = pieces[at].strip("* ."), separators[at]
        may_qualify = found and ("/" in separator or after_qualifier)
        # "Blood" and "Genetics" are headings too.
        is_lower = piece[:1].islower()
        if (
            may_qualify
            and is_qualifier(piece)
            and (is_lower or separator == "/" or not exact(piece))
        ):
            found[-1][3].append(pieces[at].strip(" ."))
            at, after_qualifier = at + 1, True
            continue
        count, ui = _longest_name(
            tokens[2 * at + 1 : 2 * (at + _MOST_PIECES_IN_A_NAME)], exact, loose
        )
        if may_qualify and piece and not ui and (is_lower or separator == "/"):
            # It is more likely a misspelt qualifier, which leaves the subheadings in doubt.
            found[-1][3].append(pieces[at])
        if ui or (piece and not (separator == "/" and is_lower)):
            found.append((piece, ui, "".join(pieces[at : at + count]), []))
        at, after_qualifier = at + count, False
    return [heading_of(*parts) for parts in found]


def _with_slashes(bracketed: re.Match[str]) -> str:
    """The qualifiers as MEDLINE parts them, and then the end of a heading."""
    written = (bracketed[1] or "/")[1:] or bracketed[2] or ""
    qualifiers = filter(is_qualifier, map(str.strip, written.split(",")))
    return "/".join(["", *qualifiers, " "])


def _longest_name(tokens: list[str], exact: Lookup, loose: Lookup) -> tuple[int, str | None]:
    """How many pieces make the first name, and its id. Separators stand between the pieces."""
    for end in range(len(tokens) - 1 + len(tokens) % 2, 0, -2):
        name, last = "".join(tokens[:end]).strip("* ."), tokens[end - 1].strip("* .")
        may_be_former = end == 1 or (end == 3 and "," in tokens[1] and not exact(last))
        if last and (ui := exact(name) or (loose(name) if may_be_former else None)):
            return (end + 1) // 2, ui
    return 1, None
