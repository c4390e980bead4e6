"""McNemar's test and Holm's correction, for many headings at once."""

import numpy as np
from scipy.special import bdtr, chdtrc, comb

from tasks.base.arrays import Array
from tasks.base.counts import ratio


def mcnemar(b: Array, c: Array, exact_below: int) -> Array:
    """Two-sided p for the discordant counts: mid-P when they are few, else chi-squared."""
    total, fewer = b + c, np.minimum(b, c)
    p: Array = chdtrc(1, ratio((b - c).astype(np.float64) ** 2, total))
    few = total < exact_below
    total, fewer = total[few], fewer[few]
    p[few] = np.minimum(2 * bdtr(fewer, total, 0.5) - comb(total, fewer) * 0.5**total, 1)
    return p


def holm(p: Array) -> Array:
    """Adjusted p-values. Each row is one family, and NaN marks a test that is not in it."""
    order = np.argsort(p, axis=1, kind="stable")
    remaining = (~np.isnan(p)).sum(axis=1, keepdims=True) - np.arange(p.shape[1])
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, axis=1) * remaining, axis=1)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 1), axis=1)
    return adjusted
