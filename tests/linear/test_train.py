import numpy as np
import pytest

from tasks.io.files import file_digest, files_under
from tasks.members.linear.count import CountModel
from tasks.members.linear.settings import (
    CountSettings,
    LinearSettings,
    SvmSettings,
    TunedSvmSettings,
)
from tasks.members.linear.train import problem_of, shard_columns, train_shard
from tasks.members.loading import load_member
from tests.stages import build, plan, trained


def micro_f(predictions, gold):
    assigned = predictions.decisions.entry_keys
    return 2 * np.isin(assigned, gold.entry_keys).sum() / (len(assigned) + len(gold.columns))


def test_shards_share_the_trained_headings_evenly():
    positives = np.random.default_rng(0).permutation(np.arange(1001))
    shards = [shard_columns(positives, shard, 4) for shard in range(4)]
    np.testing.assert_array_equal(np.sort(np.concatenate(shards)), np.flatnonzero(positives))
    assert len({positives[columns].sum() for columns in shards}) == 1


def test_only_rare_headings_are_boosted():
    settings = TunedSvmSettings(cost=0.5, boost=30)
    assert problem_of(0, np.arange(10), settings)[2:] == (0.5, 2.0)
    assert problem_of(0, np.arange(100), settings)[2:] == (0.5, 0.5)
    assert problem_of(0, np.arange(10), SvmSettings())[2:] == (1.0, 1.0)


def test_any_number_of_shards_gives_the_same_bytes(sources, tmp_path):
    digests = []
    for count in (1, 3, 45):
        member = plan("svm", sources, LinearSettings(shards=count)).member
        build(*member.shards)
        member.build(folder := tmp_path / str(count))
        files = {name: file_digest(path) for name, path in files_under(folder).items()}
        digests.append((member.fingerprint, files))
    assert digests[0] == digests[1] == digests[2]


def test_the_joined_weights_are_the_shards_own(sources, dataset):
    stage = build(plan("svm", sources, LinearSettings(shards=3)).member)
    joined = load_member(stage.member_folder, dataset.headings)
    whole = train_shard(dataset.features("train"), dataset.gold("train"), SvmSettings(), (0, 1))
    order = np.argsort(whole.columns)
    np.testing.assert_array_equal(joined.covered, whole.columns[order])
    np.testing.assert_array_equal(joined.biases, whole.biases[order])
    np.testing.assert_array_equal(
        joined.weights.to_scipy().toarray().T, whole.weights.to_scipy().toarray()[order]
    )


def test_keeping_more_candidates_reuses_the_shards(sources):
    few, many = (
        plan("svm", sources, LinearSettings(svm=SvmSettings(candidates=count))).member
        for count in (10, 200)
    )
    assert few.fingerprint != many.fingerprint
    assert few.shards[0].fingerprint == many.shards[0].fingerprint


def test_pruning_drops_the_small_weights_alone(dataset):
    training = dataset.features("train"), dataset.gold("train")
    whole, pruned = (
        train_shard(*training, SvmSettings(prune=prune), (0, 1)).weights.to_scipy().toarray()
        for prune in (0, 0.1)
    )
    assert 0 < np.count_nonzero(pruned) < np.count_nonzero(whole)
    # Rounding moves a weight by up to a 32nd.
    assert (
        abs(whole[pruned == 0]).max() < 0.1 * 33 / 32
        and abs(pruned[pruned != 0]).min() > 0.1 * 31 / 32
    )
    np.testing.assert_array_equal(pruned[pruned != 0], whole[pruned != 0])


def test_only_the_largest_weights_are_kept(sources):
    whole, capped = (
        abs(
            trained(
                "svm", sources, LinearSettings(svm=SvmSettings(max_weights=most))
            ).weights.values
        )
        for most in (10**8, 500)
    )
    assert 400 < len(capped) <= 500 < len(whole)
    np.testing.assert_array_equal(np.sort(capped), np.sort(whole)[-len(capped) :])


@pytest.mark.parametrize("name", ["svm", "svm-tuned"])
def test_the_svms_learn(sources, dataset, name):
    system = plan(name, sources)
    assert micro_f(build(system.test).read(dataset.headings), dataset.gold("test")) > 0.7


def test_the_metalabeler_cuts_the_svms_ranking_at_the_count(sources, dataset):
    svm = plan("svm", sources)
    found = build(plan("metalabeler", sources, needs=[svm]).test).read(dataset.headings)
    ranking = svm.test.read(dataset.headings).scores
    counts = CountModel.fit(
        dataset.features("train"), dataset.gold("train"), CountSettings()
    ).counts(dataset.features("test"))
    for row, count in enumerate(counts):
        columns, scores = ranking.row(row)
        assert set(found.decisions.row(row)[0]) == set(columns[np.argsort(-scores)[:count]])
