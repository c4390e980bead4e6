import numba
import numpy as np
import pytest
from numba.core.base import BaseContext
from scipy.sparse import random_array

from tasks.kernels import compiled
from tasks.kernels.best import places_outside
from tasks.kernels.quantisation import largest_magnitude, rounded
from tasks.kernels.sparse import sparse_product, transposed


def test_numba_has_the_private_make_array_that_intrinsics_need():
    assert callable(BaseContext.make_array)


def test_numba_has_the_private_option_that_shortens_compilation():
    assert compiled._OPTIONS["no_cfunc_wrapper"]


def test_a_numba_without_a_cache_setting_still_compiles(monkeypatch):
    def double(value):
        return 2 * value

    with monkeypatch.context() as patch:
        patch.delattr(numba.config, "CACHE_DIR")
        uncached = compiled.kernel(double)
    assert (uncached(21), uncached.stats.cache_path) == (42, None)


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
@pytest.mark.parametrize("width", [1, 111, 112, 113, 300])
def test_sparse_products_equal_scipys_and_stay_within_their_matrix(width, dtype):
    rng = np.random.default_rng(width)
    sparse = random_array((9, 5), density=0.5, dtype=np.float32, random_state=rng).tocsr()
    dense = rng.integers(-999, 999, (5, width)).astype(dtype)
    product = np.full((10, width), 7, np.float32)
    sparse_product(sparse.indptr, sparse.indices, sparse.data, dense, product[:9])
    np.testing.assert_allclose(product[:9], sparse @ dense, atol=1e-3)
    assert (product[9] == 7).all()


def test_the_transpose_equals_scipys():
    sparse = random_array((9, 5), density=0.5, random_state=0).tocsr()
    expected = sparse.T.tocsr()
    found = transposed(sparse.indptr, sparse.indices, sparse.data, 5)
    np.testing.assert_equal(found, (expected.indptr, expected.indices, expected.data))


def test_rounding_scales_each_group_by_its_largest_magnitude():
    values = np.random.default_rng(0).standard_normal((6, 37), np.float32)
    values[2:4], values[4:] = 0, -abs(values[4:])
    groups = np.arange(6, dtype=np.int32) // 2
    assert largest_magnitude(values.ravel()) == abs(values).max()
    integers, scales = rounded(values, groups)
    assert abs(integers).reshape(3, -1).max(1).tolist() == [127, 0, 127]
    assert (abs(integers * scales[groups, None] - values) <= 0.501 * scales[groups, None]).all()


@pytest.mark.parametrize("size", [0, 5, 64, 200])
def test_places_outside_a_range_are_numpys(size):
    values = np.random.default_rng(size).integers(-3, 4, size).astype(np.float32)
    places = np.empty(size, np.int32)
    found = places_outside(values, -2.0, 1.0, places)
    assert places[:found].tolist() == np.flatnonzero((values < -2) | (values > 1)).tolist()
