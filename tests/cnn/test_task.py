import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from luigi.task_register import Register

from tasks.base.batch import Batch
from tasks.base.errors import SettingsError
from tasks.base.predictions import Predictions
from tasks.base.task import Stage, lineage, setting, upstream
from tasks.io.files import read_json
from tasks.members.cnn import task
from tasks.members.cnn.settings import CnnSettings
from tasks.members.cnn.task import TrainNetwork
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.convolution import device
from tasks.members.loading import load_member
from tasks.text.settings import FocusSettings, HeadingGroup
from tests import stages
from tests.cnn.vectors import CueVectors
from tests.invented import CUES, DESCRIPTORS
from tests.stages import build

SETTINGS = CnnSettings(
    dimensions=16, filters=8, batch_size=10, max_epochs=5, random_voters=2, weight_range=0.3
)
NAMED = (DESCRIPTORS[0].name, DESCRIPTORS[39].name, "No Such Heading")
FOCUS = FocusSettings(groups=(HeadingGroup(name="Some", headings=NAMED),), min_positives=60)
TRAINED = [DESCRIPTORS[0].ui, DESCRIPTORS[1].ui]


def plan(name, sources, focus=FOCUS, seed=0, needs=(), **changes):
    settings = SETTINGS.model_copy(update=changes)
    vectors = CueVectors(sources=sources)
    return stages.plan(name, sources, settings, needs, focus=focus, seed=seed, word2vec=vectors)


def facts(system):
    return read_json(build(system.member).folder / "training.json")


def scores(system, dataset):
    predictions = build(system.validation).read(dataset.headings)
    return predictions.scores.values.reshape(len(predictions), -1)


def networks(system):
    return {s.fingerprint for s in lineage(system.member) if isinstance(s, TrainNetwork)}


def test_networks_learn_their_headings_and_record_the_rest(sources, dataset):
    system = plan("cnn-pre", sources)
    training = facts(system)
    assert [curve["ui"] for curve in training["curves"]] == TRAINED
    assert [skipped["heading"] for skipped in training["skipped"]] == list(NAMED[1:])
    assert training["train_examples"] == 2 * 5 * 600
    gold = dataset.gold("validation").to_scipy()[:, :2].toarray() > 0
    assigned = scores(system, dataset) > 0.5
    f = 2 * (gold & assigned).sum(0) / (gold.sum(0) + assigned.sum(0))
    assert f.min() > 0.7
    assert f == pytest.approx([max(c["validation_f"]) for c in training["curves"]], abs=0.02)
    filters = training["trigrams"][0]["filters"]
    assert len(filters) == 8
    assert all(len(trigram.split()) == 3 for trigrams in filters for trigram in trigrams)
    telling = {*CUES[0], DESCRIPTORS[0].name.lower()}
    assert any(all(telling & set(one.split()) for one in trigrams) for trigrams in filters[:3])


def test_a_score_does_not_depend_on_the_batch(sources, dataset):
    system = plan("cnn-rand", sources)
    expected = scores(system, dataset)
    member = load_member(system.member.member_folder, dataset.headings)
    [(_, whole)] = dataset.batches("validation")
    for row in range(20):
        one = Batch(whole.citations.slice(row, 1), whole.tokens.slice(row, row + 1), None)
        assert member.predict(one, {}).scores.values.tolist() == expected[row].tolist()


def test_a_vote_reuses_the_single_networks_and_needs_two(sources, dataset):
    vote = plan("cnn-vote2", sources, random_voters=1)
    singles = [plan(name, sources) for name in ("cnn-rand", "cnn-pre")]
    assert networks(vote) == networks(singles[0]) | networks(singles[1])
    alone = np.array([scores(single, dataset) for single in singles])
    assert np.array_equal(scores(vote, dataset), alone.min(0))
    three = plan("cnn-vote2", sources, voting_headings=(2,))
    assert [curve["network"] for curve in facts(three)["curves"]] == ["pre-1", "rand-1", "rand-2"]
    middle = scores(three, dataset)[:, 0]
    assert (alone.min(0)[:, 1] <= middle).all() and (middle <= alone.max(0)[:, 1]).all()


def test_more_headings_keep_the_networks_and_other_settings_do_not(sources):
    before = networks(plan("cnn-rand", sources))
    more = FOCUS.model_copy(update={"most_frequent": 3})
    assert before < networks(plan("cnn-rand", sources, more, networks_at_once=2))
    assert not before & networks(plan("cnn-rand", sources, dropout=0.4))


def test_a_voting_heading_must_be_in_focus(sources):
    assert len(networks(plan("cnn-vote2", sources, voting_headings=(NAMED[0].upper(),)))) == 3
    with pytest.raises(SettingsError, match="'Swine', which is not in focus"):
        plan("cnn-vote2", sources, voting_headings=("Swine",))


def test_a_corpus_without_the_headings_gives_an_empty_member(sources, dataset):
    system = plan("cnn-rand", sources, FocusSettings(min_positives=10_000))
    assert len(facts(system)["skipped"]) == 2
    assert not build(system.test).read(dataset.headings).assigned.size


class Gold(Stage):
    """Stands for a member's training predictions, or a split's: the true headings."""

    sources = upstream()
    split = setting()

    label = "gold"
    system = "truth"

    def build(self, folder):
        data = self.sources.open()
        gold = data.gold(self.split)
        table = Predictions(data.headings, gold, gold.values > 0).to_table()
        pq.write_table(table, folder / "train.parquet")


def test_extra_inputs_reach_the_softmax_and_the_commonest_heading_needs_no_vote(
    sources, dataset, monkeypatch
):
    truth = task.System(*(Gold(sources=sources, split=s) for s in ("train", "validation", "test")))
    monkeypatch.setattr(task, "plan_split", lambda member, *_: member)
    options = {"needs": (truth,), "random_voters": 1, "single_most_frequent": 1}
    best = plan("cnn-features-best", sources, **options)
    gold = dataset.gold("validation").to_scipy()[:, :2].toarray() > 0
    assert ((scores(best, dataset) > 0.5) == gold).mean() > 0.97
    member = load_member(best.member.member_folder, dataset.headings)
    assert member.needs == ("truth",)
    assert [len(voters) for voters in member.networks.values()] == [1, 2]
    assert networks(best) == networks(plan("cnn-features-vote2", sources, **options))
    assert networks(plan("cnn-features", sources, **options)) < networks(best)
    assert not networks(plan("cnn-pre", sources)) & networks(best)


def test_a_host_with_a_gpu_trains_the_headings_as_one_stack(sources, monkeypatch):
    system = plan("cnn-rand", sources, seed=1, max_epochs=1)
    # Only the stage itself is told of a card; the training then runs on the CPU.
    answers = iter([torch.device("cuda")])
    [stack] = {network.together for network in system.member.networks}
    monkeypatch.setattr(device, "choose_device", lambda setting: next(answers, torch.device("cpu")))
    build(stack)
    monkeypatch.delattr("tasks.members.cnn.train.train_networks")
    assert [curve["ui"] for curve in facts(system)["curves"]] == TRAINED
    assert stack in system.member.parts()


def test_one_network_learns_every_heading(sources, dataset):
    settings = CnnMultiSettings(batch_size=20, epochs=3, candidates=15)
    system = stages.plan("cnn-multi", sources, settings, word2vec=CueVectors(sources=sources))
    [curve] = facts(system)["curves"]
    predictions, gold = build(system.validation).read(dataset.headings), dataset.gold("validation")
    assert (np.diff(predictions.scores.offsets) == 15).all()
    hits = gold.values_at(predictions.decisions.entry_keys).sum()
    f = 2 * hits / (predictions.assigned.sum() + len(gold.columns))
    assert f == pytest.approx(max(curve["validation_f"]), abs=0.01)
    assert f > 0.7


def test_on_the_cpu_no_network_waits_for_a_card(sources):
    for name in ("cnn-rand", "cnn-multi"):
        auto = stages.plan(name, sources).member
        Register.clear_instance_cache()
        cpu = stages.plan(name, sources, device="cpu").member
        assert any(stage.wants_gpu for stage in lineage(auto))
        assert not any(stage.wants_gpu for stage in lineage(cpu))
        assert auto.fingerprint == cpu.fingerprint
