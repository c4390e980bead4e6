"""Ages stated in a text, which imply MeSH's age groups."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tasks.base.arrays import Array

# Each group's first year of age, and the one after its last.
AGE_GROUPS = {
    "D007231": (0, 1 / 12),  # Infant, Newborn
    "D007223": (1 / 12, 2),  # Infant
    "D002675": (2, 6),  # Child, Preschool
    "D002648": (6, 13),  # Child
    "D000293": (13, 19),  # Adolescent
    "D055815": (19, 25),  # Young Adult
    "D000328": (19, 45),  # Adult
    "D008875": (45, 65),  # Middle Aged
    "D000368": (65, 120),  # Aged
    "D000369": (80, 120),  # Aged, 80 and over
}

_UNITS = {"y": 1, "m": 1 / 12, "w": 1 / 52, "d": 1 / 365}
_NUMBER = r"(\d{1,3}(?:\.\d+)?)"
_UNIT = r"(year|yr|y\b|month|mo\b|week|wk|day)"
_CUE = re.compile(r"age[ds]?\b|old(?:er)?\b")
_BEFORE = re.compile(
    rf"(?<![\d.])(?:{_NUMBER}\s*(?:-|–|to|and)\s*)?{_NUMBER}[\s-]*{_UNIT}s?[\s-]*(?:of |or |and )?$"
)
_AFTER = re.compile(
    rf"[^\d.;]{{1,24}}{_NUMBER}\s*(?:{_UNIT}s?\s*)?(?:(-|–|to|and|±|\+/-|\(?sd\W*)\s*{_NUMBER})?\)?\s*{_UNIT}?"
)
_RANGE = re.compile(rf"[^\d.;]{{0,12}}range[^\d.;]{{1,8}}{_NUMBER}\s*(?:-|–|to)\s*{_NUMBER}")
_SPREAD = 1.8


def _stated(text: str) -> Iterator[tuple[float, float]]:
    for cue in _CUE.finditer(text):
        start = cue.start()
        if text[start - 1 : start].isalpha():
            continue
        if before := _BEFORE.search(text, max(start - 30, 0), start):
            unit = _UNITS[before[3][0]]
            yield float(before[1] or before[2]) * unit, float(before[2]) * unit
        elif cue[0][0] == "a" and (after := _AFTER.match(text, cue.end())):
            first, first_unit, link, second, last_unit = after.groups()
            unit = _UNITS[(last_unit or first_unit or "y")[0]]
            low, high = (
                float(first) * _UNITS[(first_unit or last_unit or "y")[0]],
                float(second or first) * unit,
            )
            if link and link not in ("-", "–", "to", "and"):
                low, high = max(low - _SPREAD * high, 0), low + _SPREAD * high
            yield low, high
            if extent := _RANGE.match(text, after.end()):
                yield float(extent[1]) * unit, float(extent[2]) * unit


def age_spans(texts: Sequence[str]) -> Array:
    """Texts × (youngest, oldest) in years, or NaN for a text that states no age."""
    spans = np.full((len(texts), 2), np.nan, np.float32)
    for row, text in enumerate(texts):
        if ages := [age for span in _stated(text.lower()) for age in span if age < 120]:
            spans[row] = min(ages), max(ages)
    return spans
