import json
import random

import numpy as np
import pytest

from tasks.mesh.reading import read_vocabulary
from tasks.scoring.evaluate import evaluate
from tasks.scoring.hierarchy import Hierarchy, overlap
from tasks.scoring.lca import lca_sets
from tasks.scoring.settings import ScoringSettings
from tests.scoring import plain_lca
from tests.scoring.cases import assigning, gold_of, vocabulary_of

#   a        x     p and q are each other's parent
#  b  c          m and n have no tree number
# d e  f     g has the parents e and f
#    g
SMALL = vocabulary_of(
    {
        "a": "A",
        "b": "A.1",
        "c": "A.2",
        "d": "A.1.1",
        "e": "A.1.2",
        "f": "A.2.1",
        "g": "A.1.2.1 A.2.1.1",
        "x": "X",
        "m": "",
        "n": "",
        "p": "P Q.1",
        "q": "Q P.1",
    }
)


def measured(vocabulary, assigned, gold, family, edges=4):
    systems = {"it": assigning(vocabulary.headings, assigned)}
    settings = ScoringSettings(resamples=20, lca_edges=edges)
    found = evaluate(gold_of(vocabulary, gold), systems, settings=settings)["systems"]["it"]
    return found[f"{family}_p"], found[f"{family}_r"]


@pytest.mark.parametrize(
    ("assigned", "gold", "expected"),
    [
        ("d", "d", (1, 1)),
        ("d", "e", (1 / 2, 1 / 2)),
        ("d", "b", (1 / 2, 1)),
        ("abd", "d", (1, 1)),
        ("d", "f", (1 / 3, 1 / 3)),
        ("g", "c", (1 / 3, 1)),
        # d, b, a, category A, root against x, category X, root
        ("d", "x", (1 / 5, 1 / 3)),
        ("m", "n", (1 / 2, 1 / 2)),
        ("de", "d", (2 / 3, 1)),
        ("pq", "pq", (1, 1)),
        ("", "d", (0, 0)),
    ],
)
def test_lca_measures_worked_by_hand(assigned, gold, expected):
    assert measured(SMALL, [set(assigned)], [gold], "lca") == pytest.approx(expected)


def test_headings_out_of_reach_meet_at_a_dummy_ancestor():
    assert measured(SMALL, [{"d"}], ["f"], "lca", edges=1) == pytest.approx((1 / 3, 1 / 3))


def test_hierarchical_measures_climb_one_edge_further():
    # d, b, a against f, c, a; and then with category A, the root and the top node
    assert measured(SMALL, [{"d"}], ["f"], "hierarchical", 1) == pytest.approx((1 / 3, 1 / 3))
    assert measured(SMALL, [{"d"}], ["f"], "hierarchical") == pytest.approx((4 / 6, 4 / 6))


def drawn(seed, most_parents):
    draw, trees = random.Random(seed), {}
    for number in range(30):
        parents = draw.sample(list(trees), draw.randint(1, most_parents)) if number > 2 else []
        places = [f"{trees[parent].split()[0]}.{number}" for parent in parents]
        trees[f"D{draw.randrange(100):02d}{number:02d}"] = " ".join(places or [f"T{number}"])
    first, second = list(trees)[5:7]
    trees[first] += f" {trees[second].split()[0]}.cycle"
    trees[second] += f" {trees[first].split()[0]}.cycle"
    trees |= {"E1": "", "E2": "", "E3": "U1.orphan"}
    sets = [set(draw.sample(list(trees), draw.randint(0, 7))) for _ in range(160)]
    return vocabulary_of(trees), sets[:80], sets[80:]


def enlarged_counts(vocabulary, assigned, gold, edges):
    hierarchy = Hierarchy(vocabulary, edges)
    keys = [hierarchy.keys_of(gold_of(vocabulary, side).matrix) for side in (assigned, gold)]
    sets = {"hierarchical": map(hierarchy.with_ancestors, keys), "lca": lca_sets(hierarchy, *keys)}
    return {name: overlap(*pair, len(gold), hierarchy.width) for name, pair in sets.items()}


@pytest.mark.parametrize(("most_parents", "edges"), [(1, 4), (2, 0), (2, 2), (3, 3), (2, 50)])
def test_each_citations_counts_against_plain_sets(most_parents, edges):
    vocabulary, assigned, gold = drawn(edges, most_parents)
    parents, found = (
        plain_lca.parents_of(vocabulary),
        enlarged_counts(vocabulary, assigned, gold, edges),
    )
    for row, pair in enumerate(zip(assigned, gold, strict=True)):
        wanted = {
            "hierarchical": [plain_lca.with_ancestors(parents, ids, edges) for ids in pair],
            "lca": plain_lca.lca_sets(parents, *pair, edges),
        }
        for name, (ours, theirs) in wanted.items():
            assert [count[row] for count in found[name]] == [
                *map(len, (ours & theirs, ours, theirs))
            ]


def test_against_bioasqs_own_scorer(shared):
    vocabulary = read_vocabulary(shared / "mesh/mesh2024.tsv.xz")
    cases = list(map(json.loads, (shared / "lca/hemkit.jsonl").read_text().splitlines()))
    sides = ([case[side] for case in cases] for side in ("assigned", "gold"))
    for family, counts in enlarged_counts(vocabulary, *sides, 4).items():
        for letter, found in zip("prf", (counts.precision, counts.recall, counts.f), strict=True):
            differences = found - [case[f"{family}_{letter}"] for case in cases]
            assert abs(differences.mean()) < 0.002
            # HEMKit breaks ties between ancestors by its own numbering of the headings.
            assert np.abs(differences).mean() < (0.01 if family == "lca" else 1e-6)
