"""Plans a run of every system on the invented corpus."""

from pathlib import Path

from pipeline.graph import plan_run
from pipeline.settings import load_settings
from tests import invented
from tests.encoder.tiny import write_bert

_LOADED = load_settings(str(Path(__file__).with_suffix(".toml")))
SETTINGS = _LOADED.model_copy(update={"saved": _LOADED.systems})


def plan(folder, citations=None, settings=SETTINGS):
    corpus, vocabulary = folder / "corpus.jsonl", folder / "mesh.tsv"
    concepts = folder / "concepts.tsv"
    if not corpus.exists():
        invented.write_jsonl(corpus, citations or invented.citations(600, whole=True))
        invented.write_vocabulary_tsv(vocabulary, whole=True)
        invented.write_concepts_tsv(concepts)
        write_bert(folder / "bert")
    section = settings.corpus.model_copy(update={"concepts": concepts})
    encoder = settings.encoder.model_copy(update={"folder": folder / "bert"})
    settings = settings.model_copy(update={"corpus": section, "encoder": encoder})
    return plan_run(settings, str(corpus), vocabulary, folder / "runs")
