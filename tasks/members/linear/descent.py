"""Kernels for one heading's dual problem (Hsieh et al. 2008).

Citation ``i`` has a sign ``y``, a multiplier ``α ≥ 0`` and a ridge ``1 / 2C``, where ``C`` is the
cost of its class. The weights are ``Σ α y x`` and the gradient is ``y (w·x + b) − 1 + ridge α``.
``ridges`` holds the negatives' and then the positives'. Scores leave out the bias.
"""

import numpy as np

from tasks.base.arrays import Array, Floats
from tasks.kernels.best import nth_best, places_outside
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE, prefetch
from tasks.members.linear.examples import Examples, add_row, dot, shuffle

_SAMPLED_RANK = 32
_NEGLIGIBLE = 0.05
_PREFETCHED_LINES = 8
_CACHED_FEATURES = 1 << 18


@kernel
def score_cutoff(scores: Floats, margin: float, limit: int) -> float:
    """The margin or, if more than ``limit`` scores pass it, a cutoff that about so many pass."""
    passing, floor = np.int32(0), np.float32(margin)
    for row in range(len(scores)):
        passing = np.int32(passing + (scores[row] > floor))
    if passing <= limit:
        return margin
    sample = scores[:: limit // _SAMPLED_RANK]
    return max(margin, float(nth_best(sample, _SAMPLED_RANK)))


@kernel
def renew_working_set(
    scores: Floats, cutoff: float, rows: Array, size: int, signs: Array, alphas: Floats
) -> int:
    """Overwrite the working set ``rows[:size]``, and return its new size.

    It holds the positives, the support vectors and every citation that scores above ``cutoff``.
    """
    kept, floor = np.uint64(0), np.float32(cutoff)
    for place in range(size):
        row = rows[kept] = rows[place]
        kept += np.uint64((scores[row] <= floor) & ((signs[row] > 0) | (alphas[row] > 0)))
    return np.int64(kept) + places_outside(scores, -np.inf, cutoff, rows[kept:])  # type: ignore[return-value]


@kernel
def optimality(
    scores: Floats, rows: Array, signs: Array, alphas: Floats, ridges: Array, bias: float
) -> tuple[float, float]:
    """How far the heading is from its optimum, if no citation outside ``rows`` violates its margin.

    Returns the range of the projected gradient, which is LIBLINEAR's stopping measure, and the
    duality gap as a share of the objective.
    """
    highest = lowest = signed_sum = primal = dual = 0.0
    for row in rows:
        sign, alpha, ridge = signs[row], alphas[row], ridges[np.uint8(signs[row] > 0)]
        slack = 1 - sign * (scores[row] + bias)
        gradient = ridge * alpha - slack
        highest, lowest = max(highest, gradient * (alpha > 0)), min(lowest, gradient)
        half_norm = alpha * sign * scores[row] / 2
        primal += half_norm + max(slack, 0.0) ** 2 / (2 * ridge)
        dual += alpha - half_norm - ridge * alpha * alpha / 2
        signed_sum += alpha * sign
    primal += bias * bias / 2
    dual -= signed_sum * signed_sum / 2
    return highest - lowest, 1 - dual / primal


@kernel
def load_into_cache(weights: Floats) -> np.float32:
    """Read the commonest features' weights, which other headings have pushed out of the cache.

    Reading them in order is far quicker than missing each later. Prefetch hints would be dropped.
    """
    total = np.float32(0)
    for feature in range(0, min(len(weights), _CACHED_FEATURES), CACHE_LINE // 4):
        total += weights[feature]
    return total


@kernel
def descend(
    examples: Examples,
    weights: Floats,
    rows: Array,
    signs: Array,
    alphas: Floats,
    ridges: Array,
    bias: float,
    bias_share: float,
    tolerance: float,
    epochs: int,
) -> float:
    """Coordinate descent over ``rows``, which hold every support vector. Returns the new bias.

    The bias feature is in every citation, so each step would disturb all the others. The bias
    therefore takes only ``bias_share`` of each step, and each epoch closes that share of its
    distance to ``Σ α y``. This is a proximal method with the same optimum.
    """
    starts, stops, columns, values, squared_norms = examples
    signed_sum = 0.0
    for row in rows:
        signed_sum += alphas[row] * signs[row]
    active = len(rows)
    for epoch in range(epochs):
        bias += bias_share * (signed_sum - bias)
        shuffle(rows[:active], epochs * epochs + epoch)
        highest = lowest = 0.0
        kept = 0
        for place in range(active):
            later = rows[min(place + 2, active - 1)]
            # A fixed count spares a mispredicted branch, and the processor fetches the rest.
            for line in range(_PREFETCHED_LINES):
                entry = min(starts[later] + np.uint64(line * CACHE_LINE // 4), stops[later])
                prefetch(columns, entry)
                prefetch(values, entry)
            row = rows[place]
            sign, alpha, ridge = signs[row], alphas[row], ridges[np.uint8(signs[row] > 0)]
            score = dot(columns, values, starts[row], stops[row], weights)
            gradient = sign * (score + bias) - 1 + ridge * alpha
            if alpha == 0 and gradient > tolerance / 2:
                continue
            rows[place], rows[kept] = rows[kept], row
            kept += 1
            if alpha == 0 and gradient >= 0:
                continue
            highest, lowest = max(highest, gradient), min(lowest, gradient)
            if abs(gradient) < _NEGLIGIBLE * tolerance:
                continue
            alphas[row] = max(alpha - gradient / (squared_norms[row] + bias_share + ridge), 0.0)
            step = (alphas[row] - alpha) * sign
            add_row(columns, values, starts[row], stops[row], np.float32(step), weights)
            signed_sum += step
            bias += bias_share * step
        active = kept
        if highest - lowest <= tolerance:
            break
    return bias
