"""The manual's example of a member, installed as a package and run by Luigi's command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from pipeline import Indexer
from tasks.base.errors import ModelError
from tasks.io.files import read_json
from tests import invented

ROOT = Path(__file__).parents[1]
CODE, PROJECT, CONFIG = re.findall(
    r"```\w+\n(.*?)```", (ROOT / "docs/members.md").read_text(), re.S
)
SECOND = """
class Echo(Member):
    def __init__(self, headings, covered):
        self.headings, self.covered = headings, covered

    @classmethod
    def train(cls, training):
        return cls(training.data.headings, training.systems.covered("metalabeler"))

    def predict(self, batch, inputs):
        return inputs["metalabeler"]

    def write(self, folder):
        pass

    @classmethod
    def read(cls, folder, headings):
        return cls(headings, stored_covered(folder, headings))

LSA = [LSA, Declaration("echo", Echo, needs=["metalabeler"], uses=(), feeds_reranker=True)]
"""


def python(folder, *arguments):
    paths = os.pathsep.join(map(str, (folder / "site", ROOT)))
    environment = os.environ | {"PYTHONPATH": paths}
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def install(folder, code):
    (folder / "source").mkdir()
    (folder / "source/meshline_lsa.py").write_text(code)
    (folder / "source/pyproject.toml").write_text(PROJECT)
    options = ("--no-index", "--no-build-isolation", "--target", "site", "./source")
    done = python(folder, "pip", "install", *options)
    assert done.returncode == 0, done.stderr


def full_run(folder):
    invented.write_jsonl(folder / "corpus.jsonl", invented.citations(600))
    invented.write_vocabulary_tsv(folder / "mesh.tsv")
    (folder / "run.toml").write_text(CONFIG.replace('"lsa",', '"lsa", "echo",'))
    inputs = ("--corpus", "corpus.jsonl", "--vocabulary", "mesh.tsv", "--config", "run.toml")
    return python(folder, "luigi", "--module", "pipeline", "FullRun", *inputs)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    install(folder, CODE + SECOND)
    done = full_run(folder)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_example_is_short():
    assert len(CODE.splitlines()) < 50


def test_it_learns_feeds_the_reranker_and_competes_in_mule(folder):
    latest = folder / "runs/latest"
    assert read_json(latest / "metrics.json")["systems"]["lsa"]["micro_f"] > 0.6
    assert read_json(latest / "model/settings.json")["lsa"] == {"dimensions": 100}
    assert read_json(latest / "model/systems/reranker/member.json")["needs"][-2:] == ["lsa", "echo"]
    assert "lsa" in pq.read_table(latest / "selections/mule.parquet")["member"].to_pylist()


def test_the_saved_model_repeats_its_scored_predictions(folder):
    invented.write_jsonl(folder / "test.jsonl", invented.citations(600)[-60:])
    for system in ("lsa", "echo", "reranker"):
        arguments = ("--system", system, "test.jsonl", "-o", f"{system}.json")
        assert python(folder, "pipeline.cli", "evaluate", *arguments).returncode == 0
        made, scored = (
            read_json(path)["systems"][system]["micro_f"]
            for path in (folder / f"{system}.json", folder / "runs/latest/metrics.json")
        )
        assert made == scored


def test_without_the_package_the_model_says_which_to_install(folder):
    with pytest.raises(ModelError, match="install the package meshline-lsa"):
        Indexer.load(folder / "runs").suggest(invented.citations(1), system="reranker")


def test_a_package_that_does_not_import_is_named(tmp_path):
    install(tmp_path, "import no_such_library")
    done = full_run(tmp_path)
    assert done.returncode != 0
    assert "meshline-lsa" in done.stderr and "Traceback" not in done.stderr
