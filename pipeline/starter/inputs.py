"""Puts the starter's corpus, vocabulary, splits and settings in a work folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pipeline.settings import load_settings
from pipeline.starter.splits import far_citations
from pipeline.starter.vocabulary import with_allowable, with_newer_names, write_short_concepts
from tasks.base.task import build
from tasks.corpus import sample
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.task import plan_corpus
from tasks.mesh.concepts import read_concepts
from tasks.mesh.reading import read_vocabulary
from tasks.text.task import plan_sources

_PROFILE = "starter"


def prepare(
    corpus: Sequence[Path], mesh: Path, names: Path | None, allowable: Path | None, workdir: Path
) -> list[str]:
    """Gives the flags with which ``FullRun`` trains on them."""
    inputs = workdir / "starter-inputs"
    shutil.rmtree(inputs, ignore_errors=True)
    (files := inputs / "corpus").mkdir(parents=True)
    for number, file in enumerate([sample.sample_file(), *corpus]):
        (files / f"{number:04d}-{file.name}").symlink_to(file.resolve(strict=True))

    vocabulary = read_vocabulary(mesh)
    if names:
        vocabulary = with_newer_names(vocabulary, read_vocabulary(names))
    if allowable:
        vocabulary = with_allowable(vocabulary, allowable)
    vocabulary.save(stored := inputs / "mesh.parquet")
    write_short_concepts(read_concepts(sample.CONCEPTS.path()), inputs / "concepts.tsv")

    unsplit = CorpusSettings(test_size=1, validation_size=1, max_unlabelled=0)
    pooled = plan_corpus(str(files), stored, unsplit, workdir)
    sources = plan_sources(pooled, load_settings(_PROFILE).features)
    assert sources.features
    build(sources.features)
    settings = {"extends": _PROFILE, "corpus.concepts": "concepts.tsv"}
    for split, ids in far_citations(sources.open()).items():
        (inputs / f"{split}.txt").write_text("\n".join(ids), encoding="utf-8")
        settings[f"corpus.{split}_ids"] = f"{split}.txt"
    lines = (f"{key} = {value!r}\n" for key, value in settings.items())
    (config := inputs / "run.toml").write_text("".join(lines), encoding="utf-8")
    flags = {"config": config, "corpus": files, "vocabulary": stored, "workdir": workdir}
    return [f"--{name}={path}" for name, path in flags.items()]
