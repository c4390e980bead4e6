"""A model whose checksums are valid, but whose arrays do not fit each other."""

import shutil

import numpy as np
import pytest

from pipeline import Indexer
from tasks.base.errors import ModelError
from tasks.io.arrays import PACKED_ARRAY, load_array, save_mapped
from tasks.io.files import files_under, read_json
from tasks.model.folder import FORMAT_VERSION, MANIFEST, SCORES, seal
from tests import invented
from tests.model.make_stored import STORED


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / f"format-{FORMAT_VERSION}" / "model", tmp_path / "model")


def reseal(folder):
    facts = read_json(folder / MANIFEST)
    for name in (MANIFEST, SCORES):
        (folder / name).unlink()
    seal(folder, {key: facts[key] for key in facts.keys() - {"files", "checksum"}}, {})


def changed_arrays(folder, change):
    """Yields the name of each array in turn, while the model has it changed."""
    for name, path in files_under(folder).items():
        stem = path.name.removesuffix(PACKED_ARRAY).removesuffix(".npy")
        if stem == path.name or name.startswith("training"):
            continue
        whole, changed = path.read_bytes(), change(stem, load_array(path.parent, stem))
        if changed is not None:
            path.unlink()
            save_mapped(path.parent, **{stem: changed})
            reseal(folder)
            yield name
            (path.parent / f"{stem}.npy").unlink()
            path.write_bytes(whole)


def loads(folder):
    try:
        Indexer.load(folder).model.load_all()
    except ModelError as error:
        assert "is damaged" in str(error)
        return False
    return True


@pytest.mark.parametrize("index", [-7, 2**30])
def test_an_index_out_of_range_is_refused(folder, index):
    def change(stem, array):
        if (
            stem.endswith(("columns", "offsets", "tested", "widths", "sizes"))
            and array.dtype.kind != "f"
            and array.size
        ):
            array.flat[-1] = np.array(index).astype(array.dtype)
            return array
        return None

    outcomes = {name: loads(folder) for name in changed_arrays(folder, change)}
    assert len(outcomes) > 30
    assert [name for name in outcomes if outcomes[name]] == []


def test_an_array_of_another_length_is_refused(folder):
    outcomes = {
        name: loads(folder)
        for name in changed_arrays(folder, lambda _, array: array[:-1] if array.size > 1 else None)
    }
    assert len(outcomes) > 100
    # With one name fewer, the index of concepts is still a sound one.
    assert [name for name in outcomes if outcomes[name]] == ["systems/concepts/index/keys.npy"]


def test_a_loaded_model_outlives_its_files(folder):
    indexer, citations = Indexer.load(folder), invented.citations(3, seed=2)
    indexer.model.load_all()
    before = [indexer.suggest(citations, system=name) for name in indexer.model.systems]
    for path in files_under(folder).values():
        path.write_bytes(b"")
    assert [indexer.suggest(citations, system=name) for name in indexer.model.systems] == before
    assert indexer.model.training.citations([0])[0].title
