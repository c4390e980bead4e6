import random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.dedupe import changes, is_near_copy, signed_texts
from tasks.corpus.minhash import SIGNATURE, are_near_copies, signatures
from tasks.corpus.near_copies import CopyIndex, later_copies
from tests.invented import FILLER


def prose(draw, sentences):
    return " ".join(f"{' '.join(draw.choices(FILLER, k=15))}." for _ in range(sentences))


def texts(count, seed=0):
    draw = random.Random(seed)
    return [(prose(draw, 1), prose(draw, draw.randint(6, 16))) for _ in range(count)]


def copies_among(some):
    return later_copies(signed_texts(some), np.arange(len(some)))


def test_changed_copies_that_meet_the_exact_rule_are_found():
    originals, draw = texts(300), random.Random(1)
    index = CopyIndex(signed_texts(originals))
    changed = [changes(*text, draw) for text in originals]
    for kind in changed[0]:
        copies = [kinds[kind] for kinds in changed]
        exact = np.array(list(map(is_near_copy, originals, copies)))
        found = copies_among(originals + copies)
        assert not found[:300].any()
        assert found[300:][exact].mean() > (0.75 if kind == "Cut to a quarter" else 0.95), kind
        assert index.has_copy(signed_texts(copies)).tolist() == found[300:].tolist()
    assert not index.has_copy(signed_texts(texts(300, seed=1))).any()


def test_sorting_finds_what_comparing_every_pair_does_and_keeps_the_first_in_order():
    draw = random.Random(0)
    some = [(title, f"{body} {prose(draw, 1)}") for title, body in draw.choices(texts(60), k=150)]
    signed, order = signed_texts(some), np.random.default_rng(0).permutation(150)
    wanted = np.zeros(150, bool)
    for place, row in enumerate(order):
        wanted[row] = are_near_copies(signed[order[:place]], signed[[row] * place]).any()
    assert 50 < wanted.sum() < 100
    assert later_copies(signed, order).tolist() == wanted.tolist()


def test_distinct_papers_stay():
    draw = random.Random(0)
    template, notice = prose(draw, 4), prose(draw, 3)
    kinds = {
        "series": [("Annual report of the poison centres", body) for _, body in texts(50)],
        "template": [(f"Safety of {n}", f"{template} {prose(draw, 3)}") for n in FILLER[:50]],
        "errata": [
            ("Erratum", f"[This corrects the article DOI: 10.1371/journal.pone.{n}.]")
            for n in range(50)
        ],
        "notices": [(title, notice) for title, _ in texts(20)],
        "titles alone": [("Editorial", "")] * 3 + [("", "")] * 3,
    }
    assert [kind for kind, some in kinds.items() if copies_among(some).any()] == []


def test_a_signature_follows_the_words_alone_and_not_the_batch():
    some = texts(300)
    whole = signed_texts([*some, ("“Anti–A”: 5° dose", "A  b…C"), ("anti-a 5 DOSE.", "a, B c")])
    assert whole[-1] == whole[-2]
    assert (whole[-1]["title_words"], whole[-1]["abstract_words"]) == (4, 3)
    assert all(signed_texts([some[row]])[0] == whole[row] for row in (0, 1, 255, 256, 299))


def test_stored_signatures_stay_valid():
    """Models hold signatures, so a change of the hashes would blind them to copies."""
    signed = signed_texts([("Asthma in ducks", "Ducks with asthma were given β-agonists daily.")])
    assert SIGNATURE.itemsize == 64
    assert signed.tobytes().hex() == (
        "00bd000000000000000000920000000000000000000000004800000000080000002400000000000000b40000ba00000000000000900000d82312cbbe08000300"
    )


@pytest.mark.parametrize("count", [0, 2])
def test_no_text(count):
    signed = signatures(pa.table([pa.nulls(count, pa.string())] * 2, ["title", "abstract"]))
    assert not later_copies(signed, np.arange(count)).any()
    assert not CopyIndex(signed).has_copy(signed_texts(texts(1))).any()
