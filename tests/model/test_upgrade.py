from dataclasses import replace

import numpy as np
import pytest

from pipeline import Citation, Indexer
from tasks.base.arrays import SparseRows
from tasks.base.errors import InputError
from tasks.base.headings import Headings
from tasks.mesh.change import VocabularyChange
from tasks.mesh.reading import read_vocabulary
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.model.learning.citations import taught_citations
from tasks.model.upgrade import compare
from tests import invented
from tests.model.make_stored import STORED

RENAMED, GONE, MERGED, HEIR, REPLACED = invented.DESCRIPTORS[:5]
ADDED = Descriptor("D000000001", "Quable Quoffle", ["Quidnunc"], ["C01.999"])
STAND_IN = Descriptor("D000000002", "Stand-in", [REPLACED.name], REPLACED.trees)
CITATIONS = invented.citations(40, 1, whole=True)


def written(descriptors, path):
    rows = (f"{d.ui}\t{d.name}\t{'|'.join(d.terms)}\t{'|'.join(d.trees)}\n" for d in descriptors)
    path.write_text("".join(rows))
    return path


def next_year(folder):
    changed = [RENAMED._replace(name="Newer Name"), HEIR._replace(terms=[MERGED.name.upper()])]
    rest = [one for one in invented.descriptors(whole=True) if one not in invented.DESCRIPTORS[:5]]
    return written([*changed, *rest, ADDED, STAND_IN], folder / "mesh2025.tsv")


def ids(indexer, citations, **options):
    return [{one.ui for one in made.headings} for made in indexer.suggest(citations, **options)]


@pytest.fixture(scope="module", params=[1, 2])
def old(request):
    return Indexer.load(STORED / f"format-{request.param}")


@pytest.fixture(scope="module")
def new(old, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    return old.upgrade(next_year(folder), folder / "model")


def test_the_same_vocabulary_changes_no_prediction(old, tmp_path):
    same = old.upgrade(old.model.folder / "vocabulary.parquet", tmp_path / "same")
    for system in old.model.systems:
        before, after = (one.suggest(CITATIONS, system=system) for one in (old, same))
        assert [one.to_dict() for one in before] == [one.to_dict() for one in after], system


def test_it_says_what_changed(new):
    (step,) = new.model.history
    assert step["renamed"] == [{"ui": RENAMED.ui, "name": "Newer Name", "was": RENAMED.name}]
    successors = {GONE.ui: None, MERGED.ui: HEIR.ui, REPLACED.ui: STAND_IN.ui}
    assert {one["ui"]: one["successor"] for one in step["withdrawn"]} == successors
    assert {ADDED.ui, STAND_IN.ui} <= set(step["added"])
    assert (new.model.mesh_year, new.model.scores) == (2025, {})


def test_withdrawn_headings_go_or_pass_to_their_successors(old, new):
    passed = {MERGED.ui: HEIR.ui, REPLACED.ui: STAND_IN.ui}

    def moved(system):
        before = ids(old, CITATIONS, system=system)
        assert {GONE.ui, *passed} <= set().union(*before)
        return [{passed.get(ui, ui) for ui in row} - {GONE.ui} for row in before]

    assert ids(new, CITATIONS, system="svm") == moved("svm")
    pairs = list(zip(ids(new, CITATIONS), moved(None), strict=True))
    assert sum(len(a & b) for a, b in pairs) > 0.9 * sum(len(a | b) for a, b in pairs)
    names = {one.ui: one.name for made in new.suggest(CITATIONS) for one in made.headings}
    assert names[RENAMED.ui] == "Newer Name"


def test_a_new_heading_is_found_by_its_terms_and_reaches_the_default_system(new):
    given = [replace(CITATIONS[0], title=title) for title in ("Quable quoffles", "On quidnunc")]
    for system in ("terms", None):
        assert all(ADDED.ui in row for row in ids(new, given, system=system, threshold=0))
    assert ADDED.ui not in ids(new, CITATIONS[0], threshold=0)[0]


def test_a_further_term_of_an_old_heading_is_found_but_not_trusted(old, tmp_path):
    word = invented.FILLER[0]
    rows = [
        one._replace(terms=[*one.terms, word]) if one == HEIR else one
        for one in invented.descriptors(True)
    ]
    new = old.upgrade(written(rows, tmp_path / "v.tsv"), tmp_path / "new")
    given = [Citation(f"{word} {other}") for other in invented.FILLER[1:20]]
    assert all(HEIR.ui in row for row in ids(new, given, system="terms", threshold=0))
    assert not any(HEIR.ui in row for row in ids(new, given, system="terms"))


def test_supplementary_concepts_are_still_named(old, new):
    before, after = (
        {label.ui for made in one.suggest(CITATIONS) for label in made.substances or ()}
        for one in (old, new)
    )
    assert {ui for ui in before if ui[0] == "C"} == {ui for ui in after if ui[0] == "C"}


def test_learning_and_upgrading_compose(old, tmp_path):
    first = Citation("First title", id="1", mesh=[MERGED.ui, GONE.ui], major=[MERGED.ui])
    gone = Citation("Other title", id="2", mesh=[GONE.ui])
    second = Citation("Second title", id="3", mesh=[ADDED.ui, REPLACED.ui])
    taught = old.learn([first, gone], tmp_path / "a").upgrade(next_year(tmp_path), tmp_path / "b")
    last = taught.learn(second, tmp_path / "c")
    assert ids(last, [first, second]) == [{HEIR.ui}, {ADDED.ui, STAND_IN.ui}]
    assert {one.id: one.major for one in taught_citations(last.model)} == {
        "1": [HEIR.ui],
        "3": None,
    }
    assert [step["step"] for step in last.model.history] == ["learn", "upgrade", "learn"]


def test_a_successor_passes_on_what_it_got(old, new, tmp_path):
    third = Descriptor("D000000003", "Third", [STAND_IN.name], REPLACED.trees)
    rows = [Descriptor(**row) for row in new.model.vocabulary.table.to_pylist()]
    file = written([third if one.ui == STAND_IN.ui else one for one in rows], tmp_path / "v.tsv")
    last = new.upgrade(file, tmp_path / "last")
    before, after = (ids(one, CITATIONS, system="svm") for one in (old, last))
    assert [third.ui in row for row in after] == [REPLACED.ui in row for row in before]


def test_another_vocabulary_is_refused(old, tmp_path):
    with pytest.raises(InputError, match="only 1 of the model's"):
        old.upgrade(written([RENAMED, ADDED], tmp_path / "few.tsv"), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_list_of_topical_names_loses_neither_terms_nor_other_descriptors():
    others = [Descriptor("D005260", "Female"), Descriptor("D005602", "France", [], ["Z01.542"])]
    names = [Descriptor(one.ui, one.name) for one in invented.DESCRIPTORS if one != GONE]
    promoted = Descriptor("D000000001", HEIR.terms[0])
    vocabulary, step = compare(
        Vocabulary.of([*invented.DESCRIPTORS, *others]), Vocabulary.of([*names, promoted])
    )
    rows = {row["ui"]: row for row in vocabulary.table.to_pylist()}
    assert (step["kept"], step["inherited"]) == (["D005260", "D005602"], ["terms", "trees"])
    assert [one["ui"] for one in step["withdrawn"]] == [GONE.ui]
    assert (rows[MERGED.ui]["terms"], rows[MERGED.ui]["trees"]) == (MERGED.terms, MERGED.trees)
    assert rows[HEIR.ui]["terms"] == []


@pytest.mark.parametrize("seed", range(5))
def test_arrays_move_with_their_ids(seed):
    from scipy.sparse import random_array

    draw, every = np.random.default_rng(seed), [f"D{n:06}" for n in range(30)]
    old, new = (Headings(draw.choice(every, 20, replace=False).tolist()) for _ in range(2))
    lost, added = (
        [ui for ui in a.entries if ui not in b.numbers] for a, b in ((old, new), (new, old))
    )
    successors = dict(zip(lost, [added[-1], added[0]], strict=False))
    change = VocabularyChange(
        old, Vocabulary.of(Descriptor(ui, ui) for ui in new.entries), successors
    )
    mapping = np.array([[successors.get(a, a) == b for b in new.entries] for a in old.entries])
    matrix = SparseRows.from_scipy(random_array((20, 20), density=0.4, rng=draw))
    dense, (moved, entries) = matrix.to_scipy().toarray(), change.by_column(matrix)
    assert (moved.to_scipy().toarray() == dense @ mapping).all()
    assert (np.diff(moved.entry_keys) > 0).all()
    assert (moved.values == matrix.values[entries]).all()
    assert (change.by_row(matrix).to_scipy().toarray() == mapping.T @ dense).all()
    assert (change.values(dense[0], 0) == dense[0] @ mapping).all()


def test_real_years(shared, tmp_path):
    """The counts are those in the files' own notes."""
    names = "mesh2014_name_id_bioasq.txt.gz mesh2024_all_terms.tsv.xz mesh2026_names_invenio.csv.gz"
    oldest, middle, newest = (read_vocabulary(shared / "mesh" / name) for name in names.split())
    moved, step = compare(oldest, middle)
    assert (len(step["renamed"]), len(step["withdrawn"]), len(moved)) == (466, 75, 30_764)
    assert sum(1 for one in step["withdrawn"] if one["successor"]) > 40
    moved, step = compare(moved, newest)
    assert (len(step["added"]), len(step["renamed"]), len(step["withdrawn"])) == (362, 62, 2)
    assert {"Female", "France", "Review"} <= set(moved.names)
    assert {"Female", "France"} <= set(compare(oldest, newest)[0].names)
