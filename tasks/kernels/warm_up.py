"""A kernel that does nothing but use what most kernels use."""

import numpy as np

from tasks.kernels.compiled import kernel


@kernel
def warm_up(size: int) -> float:
    """Call it before forking, so that the children need not each compile numba's own functions.

    Once it is cached it compiles nothing, and neither do they.
    """
    floats = np.empty(size, np.float32), np.zeros(size, np.float32), np.zeros(size)
    tables = np.empty((size, size), np.float32), np.zeros((size, size), np.float32)
    integers = np.empty(size, np.int32), np.zeros(size, np.int64), np.full(size, -1, np.int64)
    least = min(len(floats[0]), len(tables[0]), len(integers[0].view(np.uint32)))
    return max(least, 0) + float(max(floats[1][0], np.float32(0)))
