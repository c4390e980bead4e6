import shutil

import numpy as np
import pytest
import torch
from luigi.task_register import Register

from pipeline import Indexer
from pipeline.graph import RefittedSystems, Systems
from pipeline.settings import Settings, load_settings
from tasks.base.counts import Counts
from tasks.base.errors import ModelError, SettingsError
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.base.task import lineage
from tasks.members.encoder import settings as encoder_settings
from tasks.members.encoder.candidates import Candidates
from tasks.members.encoder.train import training_rows
from tasks.members.encoder.trainer import EncoderTrainer
from tasks.members.encoder.transformer import Transformer
from tasks.members.loading import load_member
from tasks.model.workers import map_in_order
from tests import invented
from tests.encoder import tiny
from tests.stages import build


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny.write_bert(tmp_path_factory.mktemp("bert"))


def systems(sources, folder, fine_tune, device="auto", share=0.25, **training):
    training = {"epochs": 2, "dimensions": 16, "learning_rate": 0.01} | training
    encoder = {"folder": folder, "fine_tune": fine_tune, "shards": 2, "training": training}
    values = {
        "systems": ["encoder", "reranker", "mule"],
        "encoder": encoder,
        "device": device,
        "record": False,
        "reranker": {"training_share": share, "trees": 10},
    }
    return Systems(Settings.model_validate(values), sources.corpus)


def predicted(system, folder, data, split):
    _, batch = next(data.batches(split))
    stages = getattr(system, split).inputs
    inputs = {stage.system: build(stage).read(data.headings) for stage in stages}
    return load_member(folder, data.headings).predict(batch, inputs)


@pytest.mark.parametrize("fine_tune", [False, True], ids=["frozen", "fine-tuned"])
def test_it_beats_the_members_that_it_needs_and_stands_alone(
    sources, dataset, bert, fine_tune, tmp_path, caplog
):
    planned = systems(sources, bert, fine_tune, share=0)
    encoder = planned["encoder"]
    scored = {
        name: build(planned[name].test).read(dataset.headings)
        for name in ("terms", "neighbours", "encoder")
    }
    f = [Counts.by_heading(one.decisions, dataset.gold("test")).pooled.f for one in scored.values()]
    assert f[2] > max(f[:2])
    assert ("without a GPU" in caplog.text) == fine_tune
    copy = shutil.copytree(encoder.member.member_folder, tmp_path / "copy")
    assert predicted(encoder, copy, dataset, "test").to_table() == scored["encoder"].to_table()
    name = "embeddings.word_embeddings.weight"
    kept = load_member(copy, dataset.headings).transformer.float_network().state_dict()[name]
    assert torch.allclose(kept, tiny.bert().state_dict()[name], atol=3.5e-4) != fine_tune


def test_a_frozen_encoder_reads_no_citation_twice(sources, dataset, bert, tmp_path, monkeypatch):
    encoder = systems(sources, bert, False)["encoder"]
    folder = build(encoder.member).member_folder
    afresh = predicted(encoder, shutil.copytree(folder, tmp_path / "copy"), dataset, "validation")
    monkeypatch.delattr(Transformer, "network_on")
    assert predicted(encoder, folder, dataset, "validation").to_table() == afresh.to_table()


def titles(stage):
    return sorted(one.title for one in lineage(stage) if one.label.startswith("encoder"))


def test_the_rerankers_second_training_repeats_only_the_head(sources, bert):
    shared = ["encoder-names", "encoder-pretrained", "encoder-validation"]
    assert titles(systems(sources, bert, False)["reranker"].member) == [
        "encoder",
        "encoder-held-out",
        *shared,
        "encoder-vectors-1-of-2",
        "encoder-vectors-2-of-2",
    ]


def test_an_encoder_is_fine_tuned_once_and_never_on_what_the_reranker_learns_from(sources, bert):
    planned = systems(sources, bert, True)
    [held_out] = planned["reranker"].member.held_out
    member = planned["encoder"].member
    assert member in held_out.stages and member.sources.corpus == held_out.sources.corpus
    assert planned["encoder"].test.sources.corpus == sources.corpus
    assert systems(sources, bert, True, share=0)["encoder"].member.title == "encoder"
    assert RefittedSystems(planned)["encoder"].member.title == "encoder-refit"


def test_a_model_with_a_fine_tuned_encoder_needs_nothing_else(sources, bert, tmp_path):
    given = shutil.copytree(bert, tmp_path / "bert")
    saved = build(systems(sources, given, True, epochs=1).model(None)).model_folder
    shutil.rmtree(given)
    indexer = Indexer.load(shutil.copytree(saved, tmp_path / "model"))
    assert indexer.model.member("reranker").needs == ("encoder",)
    [found] = indexer.suggest(" ".join(invented.CUES[1]))
    assert invented.DESCRIPTORS[1].ui in [heading.ui for heading in found.headings]


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_every_stage_that_runs_the_transformer_wants_a_gpu(sources, bert, device):
    # Luigi would hand back stages that were planned for the other device.
    Register.clear_instance_cache()
    stages = lineage(systems(sources, bert, True, device, share=0)["reranker"].test)
    wanting = {stage.label for stage in stages if stage.wants_gpu}
    expected = {"encoder", "encoder-names", "encoder-validation", "encoder-test", "reranker"}
    assert wanting == (expected if device == "auto" else set())


def test_prediction_does_not_fork_once_it_uses_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    here = []
    assert len(list(map_in_order(here.append, enumerate("abc"), 2))) == 3
    assert here == ["a", "b", "c"]


def test_the_fingerprint_follows_a_folders_files_and_not_its_place(sources, bert, tmp_path):
    moved, other = shutil.copytree(bert, tmp_path / "moved"), tiny.write_bert(tmp_path / "b", 1)
    first, second, third = (
        systems(sources, folder, False)["encoder"].member.fingerprint
        for folder in (bert, moved, other)
    )
    assert first == second != third


def test_a_wrong_folder_stops_planning(sources, tmp_path):
    with pytest.raises(SettingsError, match=r"encoder\.folder .* has no config\.json"):
        systems(sources, tmp_path, False)["encoder"]


def test_without_transformers_planning_and_loading_name_the_extra(
    sources, dataset, bert, monkeypatch
):
    folder = build(systems(sources, bert, False)["encoder"].member).member_folder
    monkeypatch.setattr(encoder_settings, "find_spec", lambda _: None)
    with pytest.raises(SettingsError, match=r"pip install .*\[encoder\]"):
        systems(sources, bert, False)["encoder"]
    with pytest.raises(ModelError, match=r"pip install .*\[encoder\]"):
        load_member(folder, dataset.headings)


def test_a_card_without_enough_memory_is_explained(sources, bert, monkeypatch):
    def overflow(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(EncoderTrainer, "step", overflow)
    with pytest.raises(SettingsError, match=r"7 citations; lower encoder\.training\.batch_size"):
        build(systems(sources, bert, False, batch_size=7)["encoder"].member)


def test_candidates_are_each_members_best_and_the_gold_ones():
    headings, every = Headings("abcde"), np.arange(5)
    first, second, gold = (
        Predictions.from_scores(headings, every, np.array(rows, "f4"), 1, keep=keep)
        for rows, keep in (
            ([[0.9, 0.5, 0.1, 0, 0]], 3),
            ([[0, 0, 0.8, 0, 0.2]], 2),
            ([[0, 0, 1, 1, 0]], 0),
        )
    )
    entries, figures, proposed = Candidates.of([first, second], 1, gold.scores)
    assert (entries.columns.tolist(), entries.values.tolist()) == ([0, 2, 3], [0, 1, 1])
    assert proposed.tolist() == [True, True, False]
    assert figures[:, [1, 5]] == pytest.approx(2 * np.array([[0.9, 0], [0.1, 0.8], [0, 0]]))


def test_titles_are_thinned_only_where_none_is_scored():
    has_abstract = np.arange(100) % 2 == 0
    rows = training_rows(has_abstract, np.array([True]))
    assert has_abstract[rows].sum() == 50 and 5 <= (~has_abstract[rows]).sum() <= 10
    assert len(training_rows(has_abstract, np.array([True, False]))) == 100
    assert len(training_rows(np.zeros(9, bool), np.array([True]))) == 9


def test_accurate_is_the_default_and_the_encoder():
    accurate, default = load_settings("accurate"), load_settings("default")
    assert set(accurate.systems) == {*default.systems, "encoder"}
    assert "encoder" in accurate.reranker_inputs
