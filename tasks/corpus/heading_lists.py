"""Parts a run of headings at commas and slashes, which also stand inside names."""

import re
from collections.abc import Callable

Lookup = Callable[[str], str | None]
Found = list[tuple[str, str | None]]
"""Each heading as written, with its id if it has one."""

_QUALIFIER = re.compile(
    r"""Q\d{6,9} | [a-z]{2} | abnormalities | adverse\ effects | agonists | analysis | biosynthesis
    | blood(\ supply)? | cerebrospinal\ fluid | chemical\ synthesis | chemically\ induced
    | chemistry | classification | complications | congenital | contraindications | cytology
    | deficiency | diagnosis | diagnostic\ (imaging|use) | (diet\ |drug\ |radio)?therapy
    | (drug|radiation)\ effects | economics | education | ethics | genetics | history | injuries
    | (embry|enzym|epidemi|ethn|eti|immun|microbi|parasit|path|pharmac|physi|psych|vir)ology
    | innervation | instrumentation | manpower | metabolism | methods | mortality | nursing
    | pathogenicity | pharmacokinetics | physiopathology | poisoning | radiography | secondary
    | radionuclide\ imaging | rehabilitation | secretion | standards | surgery | therapeutic\ use
    | toxicity | transmission | transplantation | trends | ultrasonography | ultrastructure
    | urine | utilization | veterinary
    | (administration|analogs|anatomy|antagonists|growth|isolation|legislation|organization
       |prevention|statistics|supply)\ (&|&amp;|and)\ \w+(\ data)?""",
    re.IGNORECASE | re.VERBOSE,
)
# Ovid writes "Stroke/pc, dt [Prevention & Control, Drug Therapy]", and Cochrane "Stroke [therapy]".
_BRACKETED = re.compile(r"(?:/[a-z]{2}(?:, ?[a-z]{2}){0,20})? \[[^\[\]]*\]|(?<=\w) (?=\*)")
_SEPARATOR = re.compile(r"( ?/ ?|, ?|\. )")
_MOST_PIECES_IN_A_NAME = 7


def is_qualifier(text: str) -> bool:
    return _QUALIFIER.fullmatch(text.strip("* ")) is not None


def split_headings(text: str, exact: Lookup, loose: Lookup) -> Found:
    """The longest name wins, so "Infant, Newborn" is one heading and "Infant, Male" two."""
    tokens = ["", *_SEPARATOR.split(_BRACKETED.sub("/ ", " ".join(text.split())))]
    separators, pieces = tokens[::2], tokens[1::2]
    found: Found = []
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
            at, after_qualifier = at + 1, True
            continue
        count, ui = _longest_name(
            tokens[2 * at + 1 : 2 * (at + _MOST_PIECES_IN_A_NAME)], exact, loose
        )
        if ui or (piece and not (separator == "/" and is_lower)):
            found.append((piece, ui))
        at, after_qualifier = at + count, False
    return found


def _longest_name(tokens: list[str], exact: Lookup, loose: Lookup) -> tuple[int, str | None]:
    """How many pieces make the first name, and its id. Separators stand between the pieces."""
    for end in range(len(tokens) - 1 + len(tokens) % 2, 0, -2):
        name, last = "".join(tokens[:end]).strip("* ."), tokens[end - 1].strip("* .")
        may_be_former = end == 1 or (end == 3 and "," in tokens[1] and not exact(last))
        if last and (ui := exact(name) or (loose(name) if may_be_former else None)):
            return (end + 1) // 2, ui
    return 1, None
