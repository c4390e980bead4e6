"""The `quick` profile on the built-in sample of real citations, held to a floor."""

import subprocess
import sys
from pathlib import Path

import pytest

from pipeline import Indexer
from tasks.base.errors import DownloadError
from tasks.corpus import sample
from tasks.io.files import files_under, read_json

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def latest(tmp_path_factory):
    try:
        sample.BASELINE.path(), sample.MESH.path()
    except DownloadError as error:
        pytest.skip(f"needs the sample: {error}")
    workdir = tmp_path_factory.mktemp("sample")
    command = [sys.executable, "-m", "luigi", "--module", "pipeline", "FullRun"]
    options = ["--config", "quick", "--workdir", workdir]
    done = subprocess.run([*command, *options], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return workdir / "latest"


def test_the_default_system_keeps_its_accuracy(latest):
    metrics = read_json(latest / "metrics.json")
    scores = metrics["systems"][metrics["default"]]
    assert metrics["splits"]["test"] == 1481
    assert scores["micro_f"] > 0.593
    assert scores["macro_f"] > 0.438


def test_the_model_stays_small(latest):
    assert sum(path.stat().st_size for path in files_under(latest / "model").values()) < 30e6


def test_notices_markup_and_other_languages_give_no_headings_of_their_own(latest):
    title, abstract = "Lead poisoning in dogs", "Blood lead was measured in forty dogs."
    notice = (
        " Copyright of Veterinary Record is the property of its publisher. All rights reserved."
    )
    clean, marked, german = Indexer.load(latest).suggest(
        [
            {"title": title, "abstract": abstract},
            {"title": title, "abstract": f"<jats:p>{abstract}</jats:p>{notice}"},
            {
                "title": "Die Behandlung der Herzinsuffizienz bei Kindern",
                "abstract": "Die Kinder wurden mit Digitalis behandelt. Man hat also Rat gesucht.",
            },
        ]
    )
    assert {"Dogs", "Lead Poisoning"} <= {heading.name for heading in clean.headings}
    assert marked.headings == clean.headings
    assert german.unreadable and not german.headings


def test_the_rest_of_the_record_keeps_its_accuracy(latest):
    record = read_json(latest / "metrics.json")["record"]
    assert record["major"]["f_given_gold"] > 0.75
    assert record["subheadings"]["f_given_gold"] > 0.57
    assert record["publication_types"]["f"] > 0.63
    assert record["substances"]["f"] > 0.58


def test_a_trial_of_a_new_drug_has_its_type_and_its_drugs_descriptor(latest):
    text = (
        "Semaglutide in adults with obesity: a randomized, double-blind trial\n"
        "We randomly assigned 400 adults with obesity to semaglutide or placebo for 68 weeks. "
        "Semaglutide reduced body weight by 15%. Nausea was commoner with semaglutide."
    )
    indexer = Indexer.load(latest)
    (trial,) = indexer.suggest(text)
    assert indexer.suggest(text, parts=False)[0].headings == trial.headings
    assert "Randomized Controlled Trial" in [label.name for label in trial.publication_types]
    # Training never saw the drug; NLM maps it to this descriptor.
    assert "Glucagon-Like Peptides" in [label.name for label in trial.substances]
    assert not [heading for heading in trial.headings if "as Topic" in heading.name]
