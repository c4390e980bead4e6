import numpy as np
import pytest
from scipy import sparse

from tasks.base.arrays import SparseRows, stable_order
from tasks.io.arrays import load_array, load_text, save_arrays, save_text, store_once


@pytest.fixture(params=range(5))
def dense(request):
    draw = np.random.default_rng(request.param)
    return (draw.integers(-3, 4, (12, 9)) * (draw.random((12, 9)) < 0.4)).astype(np.float32)


def rows_of(dense):
    return SparseRows.from_scipy(sparse.csr_array(dense))


def test_reshaping_agrees_with_dense_arrays(dense):
    rows, order = rows_of(dense), np.array([5, 0, 5, 11])
    for made, expected in [
        (rows.slice(3, 8), dense[3:8]),
        (rows.slice(10, 99), dense[10:]),
        (rows.take(order), dense[order]),
        (rows.where(rows.values > 0), np.maximum(dense, 0)),
        (rows.transpose(), dense.T),
        (SparseRows.stack([rows, rows.slice(0, 2)]), np.vstack([dense, dense[:2]])),
    ]:
        np.testing.assert_array_equal(made.to_scipy().toarray(), expected)


def test_values_are_found_by_place(dense):
    np.testing.assert_array_equal(rows_of(dense).values_at(np.arange(dense.size)), dense.ravel())


def test_ranks_fall_with_the_value_and_ties_keep_their_order(dense):
    rows = rows_of(dense)
    expected = [np.argsort(np.argsort(-row[row != 0], kind="stable")) for row in dense]
    np.testing.assert_array_equal(rows.ranks(), np.concatenate(expected))


def test_shortened_values_are_within_a_32nd():
    values = np.random.default_rng(0).standard_cauchy(5000).astype(np.float32)
    rows = SparseRows(np.array([0, 5000]), np.zeros(5000, np.int32), values, 1).shortened()
    np.testing.assert_allclose(rows.values, values, rtol=1 / 32)
    assert len(np.unique(np.frexp(abs(rows.values))[0])) == 16


@pytest.mark.parametrize("kind", ["?", "i1", "u1", "i2", "i4", "u4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(), (0,), (3, 5), (4099,), (3, 1367, 3)])
@pytest.mark.parametrize("rising", [False, True])
def test_any_array_comes_back_as_it_was_saved(tmp_path, kind, shape, rising):
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    array = np.frombuffer(np.random.default_rng(size).bytes(size), kind)
    array = (np.sort(array) if rising else array).reshape(shape).T
    save_arrays(tmp_path, saved=array)
    loaded = load_array(tmp_path, "saved")
    assert (loaded.dtype, loaded.shape, loaded.tobytes()) == (kind, array.shape, array.tobytes())
    assert loaded.flags.c_contiguous and loaded.flags.writeable


def test_repeated_arrays_and_texts_are_stored_once(tmp_path):
    array, text = np.arange(5000), "ünï\n" * 5000
    for folder in (tmp_path / "a", tmp_path / "b" / "deeper"):
        save_arrays(folder, same=array)
        save_text(folder / "same.txt", text)
    store_once(tmp_path)
    assert [path.suffix for path in folder.iterdir()] == [".same", ".same"]
    np.testing.assert_array_equal(load_array(folder, "same"), array)
    assert load_text(folder / "same.txt") == text


@pytest.mark.parametrize("largest", [0, 5, 1 << 62])
def test_the_stable_order_is_numpys(largest):
    keys = np.random.default_rng(0).integers(0, 6, 100) * (largest // 5)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
