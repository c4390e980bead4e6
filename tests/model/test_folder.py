import json
import shutil

import pyarrow.parquet as pq
import pytest

from tasks.base.citation import citation_table
from tasks.base.errors import ModelError, SettingsError
from tasks.base.task import lineage, setting
from tasks.io.files import files_under
from tasks.members.task import Predict
from tasks.model.folder import FORMAT_VERSION
from tasks.model.model import Model
from tasks.model.task import plan_model
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.task import plan_scores
from tasks.text.settings import FeatureSettings
from tasks.text.task import plan_sources
from tests import invented
from tests.model.trained import plan_systems, trained_model
from tests.stages import InventedSplits, build


@pytest.fixture
def copy(sources, tmp_path):
    return shutil.copytree(trained_model(sources), tmp_path / "copied elsewhere")


def use_every_part(folder):
    model = Model.open(folder)
    model.predict(model.batch(citation_table(invented.citations(2))), *model.systems)
    return model.settings, model.training


class OtherTestSplit(InventedSplits):
    workdir = setting(fingerprinted=False)

    def build(self, folder):
        super().build(folder)
        other = invented.citations(40, seed=9, first_id=5000)
        pq.write_table(citation_table(other), folder / "test.parquet")


def scored_model(sources):
    systems = tuple(plan_systems(sources).values())
    return trained_model(sources, plan_scores(sources, systems, "metalabeler", ScoringSettings()))


def test_only_the_scores_depend_on_the_test_split_or_the_work_folder(sources, tmp_path):
    other = plan_sources(OtherTestSplit(workdir=tmp_path), FeatureSettings())
    ours, theirs = (files_under(scored_model(given)) for given in (sources, other))
    assert ours.keys() == theirs.keys()
    assert [n for n in ours if ours[n].read_bytes() != theirs[n].read_bytes()] == ["scores.json"]


def test_it_describes_itself(sources):
    model = Model.open(scored_model(sources))
    assert (model.default, model.systems) == ("metalabeler", ("svm", "metalabeler", "terms"))
    assert (model.mesh_year, model.refitted, model.settings) == (2024, False, {"seed": 7})
    assert (model.training_size, model.first_year, model.last_year) == (600, 2000, 2013)
    assert model.commonest_heading == "D900000"
    assert model.scores["splits"]["test"] == 150
    assert model.scores["systems"]["metalabeler"]["micro_f"] > 0.5


def test_it_holds_only_data_and_no_absolute_path(sources):
    workdir = bytes(sources.corpus.checkpoint.workdir)
    for path in files_under(trained_model(sources)).values():
        assert path.suffix in (".json", ".npy", ".parquet", ".txt", ".zst", ".same")
        assert workdir not in path.read_bytes()


def test_saving_waits_for_no_predictions(sources):
    stage = plan_model(sources, (plan_systems(sources)["metalabeler"],), "metalabeler", "{}", None)
    assert not any(isinstance(required, Predict) for required in lineage(stage))
    assert Model.open(build(stage).model_folder).systems == ("svm", "metalabeler")


def test_a_default_that_is_not_trained_is_refused(sources):
    with pytest.raises(SettingsError, match="cannot hold 'mule'"):
        build(plan_model(sources, (plan_systems(sources)["svm"],), "mule", "{}", None))


def test_it_is_found_from_the_work_folder_or_latest(copy, tmp_path):
    (tmp_path / "result").mkdir()
    folder = copy.rename(tmp_path / "result" / "model")
    (tmp_path / "latest").symlink_to("result")
    for path in (tmp_path, tmp_path / "latest", str(tmp_path / "latest" / "model")):
        assert Model.open(path).folder == folder.resolve()


def test_a_path_without_a_model_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for name, problem in (
        (".", "holds no model"),
        ("file", "holds no"),
        ("gone", "does not exist"),
    ):
        with pytest.raises(ModelError, match=problem):
            Model.open(tmp_path / name)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-2])


@pytest.mark.parametrize("damage", [flip_a_bit, cut_short, lambda path: path.unlink()])
def test_damage_to_any_file_is_named(copy, damage):
    for name, path in files_under(copy).items():
        whole = path.read_bytes()
        damage(path)
        with pytest.raises(ModelError, match=f"is damaged: {name} "):
            use_every_part(copy)
        path.write_bytes(whole)
    use_every_part(copy)


def test_members_load_only_when_used(copy):
    flip_a_bit(copy / "systems" / "svm" / "covered.txt")
    assert Model.open(copy).member("terms").covered.size == invented.TOPICS


def test_an_edited_manifest_is_refused(copy):
    manifest = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps({**manifest, "mesh_year": 2025}))
    with pytest.raises(ModelError, match=r"model\.json has changed"):
        Model.open(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / "model.json").write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    with pytest.raises(ModelError, match=r"newer release.*upgrade meshline"):
        Model.open(copy)
