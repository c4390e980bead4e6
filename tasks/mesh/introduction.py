"""When a descriptor entered MeSH, judged by its id, since NLM numbers them as it creates them."""

import re
from collections.abc import Iterable

import numpy as np

from tasks.base.arrays import Floats

_LONG_IDS = 10**6
# Serial numbers with their years: the last ids of MeSH 2014, 2024 and 2026, and for the rest the
# year in which MEDLINE first used most of the ids near them. Lower ids are in alphabetical order.
_YEARS = {
    15_000: 1988,
    16_000: 1990,
    20_000: 1998,
    48_000: 2005,
    54_000: 2007,
    65_026: 2014,
    _LONG_IDS + 66_000: 2015,
    _LONG_IDS + 86_000: 2020,
    _LONG_IDS + 98_002: 2024,
    _LONG_IDS + 99_316: 2026,
}


def serial_numbers(ids: Iterable[str]) -> Floats:
    """Each id's place in NLM's order of creation, or -1 for one that is not a descriptor's."""
    numbers = [
        int(ui[1:]) + _LONG_IDS * (len(ui) > 7) if re.fullmatch(r"D\d{6}(\d{3})?", ui) else -1
        for ui in ids
    ]
    return np.array(numbers, np.float32)


def years_introduced(ids: Iterable[str]) -> Floats:
    """Each id's year, to within about two, or 0 if the id does not tell."""
    years = np.interp(serial_numbers(ids), list(_YEARS), list(_YEARS.values()), left=0)
    return np.asarray(years, np.float32)
