"""Word forms that models treat as one."""

from collections.abc import Sequence

import numpy as np
import Stemmer

from tasks.base.arrays import Flags
from tasks.base.word_cache import WordCache

STOP_WORDS = frozenset(
    """a about above after again against all almost also although always am among an and another
    any are as at be because been before being below between both but by can cannot could did do
    does doing done down due during each either else especially etc even ever few for from further
    had has have having he hence her here hers him his how however i if in into is it its itself
    just mainly may me might more most mostly much must my namely nearly neither no nor not now of
    off often on once only onto or other others otherwise our ours out over own per perhaps quite
    rather respectively s same seem seems several shall she should since so some such than that the
    their theirs them themselves then there thereby therefore these they this those though through
    throughout thus to too toward towards under until up upon us very via was we were what when
    where whereas whether which while who whom whose why will with within without would yet you
    your""".split()  # noqa: SIM905
)


def stems_of(words: Sequence[str]) -> list[str]:
    """Snowball's English stems."""
    return list(Stemmer.Stemmer("english", 0).stemWords(words))


@WordCache
def are_stop_words(words: Sequence[str]) -> Flags:
    return np.fromiter(map(STOP_WORDS.__contains__, words), bool, len(words))
