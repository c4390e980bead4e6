"""Luigi tasks that read the inputs, and de-duplicate and split them."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from tasks.base.citation import SplitName
from tasks.base.task import Stage, setting, upstream
from tasks.corpus import sample
from tasks.corpus.assemble import VOCABULARY, read_id_list, write_corpus
from tasks.corpus.listing import InputFile, LocalFile, input_file, input_files
from tasks.corpus.near_copies import SIGNATURES, read_signatures
from tasks.corpus.parsed import KEYS, PROBLEMS, RECORDS, names_substances, write_parsed
from tasks.corpus.resplit import write_held_out, write_resplit
from tasks.corpus.settings import CorpusSettings, NlmSettings
from tasks.io.files import link_file
from tasks.mesh.concepts import Concept, read_concepts
from tasks.mesh.reading import read_vocabulary, year_named
from tasks.mesh.vocabulary import Vocabulary
from tasks.runtime.progress import track

_MOST_SINGLE_FILES = 128
_GROUP_SIZE = 16


class ReadVocabulary(Stage):
    workdir: Path = setting(fingerprinted=False)
    file: InputFile = setting(fingerprinted=False)
    digest: str = setting()
    year: int | None = setting()

    label = "vocabulary"
    version = 4

    def build(self, folder: Path) -> None:
        with self.file.fetched() as path:
            read_vocabulary(path).save(folder / VOCABULARY)


class ReadFile(Stage):
    workdir: Path = setting(fingerprinted=False)
    file: InputFile = setting(fingerprinted=False)
    digest: str = setting()

    version = 7

    @property
    def label(self) -> str:
        words = re.findall(r"[a-z0-9]+", self.file.name.partition(".")[0].lower())
        return "-".join(["read", *words])[:40].rstrip("-")

    def build(self, folder: Path) -> None:
        with self.file.fetched() as path:
            write_parsed(path, folder)
        np.save(folder / SIGNATURES, read_signatures(folder / RECORDS))

    def parsed(self) -> list[Path]:
        return [self.folder]


class ReadGroup(Stage):
    """Many files as one task, since Luigi's scheduling is quadratic in the number of tasks.

    Each file still gets a checkpoint of its own, which this one shares through hard links.
    """

    workdir: Path = setting(fingerprinted=False)
    files: tuple[InputFile, ...] = setting(fingerprinted=False)
    digests: tuple[str, ...] = setting()

    version = ReadFile.version

    @property
    def label(self) -> str:
        return f"{_plan_file(self.files[0], self.workdir).label}-and-{len(self.files) - 1}-more"

    def build(self, folder: Path) -> None:
        for number, file in enumerate(track(self.files)):
            parsed = _read_now(file, self.workdir)
            (folder / str(number)).mkdir()
            for name in (RECORDS, KEYS, SIGNATURES, PROBLEMS):
                link_file(parsed / name, folder / str(number) / name)

    def parsed(self) -> list[Path]:
        return [self.folder / str(number) for number in range(len(self.files))]


class SplitCorpus(Stage):
    vocabulary: ReadVocabulary = upstream()
    readers: tuple[ReadFile | ReadGroup, ...] = upstream()
    settings: CorpusSettings = setting()
    by_last_digit: bool = setting()
    id_lists: tuple[LocalFile, ...] = setting(fingerprinted=False)
    listed: tuple[tuple[str, str], ...] = setting()
    """For each of ``id_lists``, its split and its digest."""
    add_headings: bool = setting()
    """Whether the corpus's headings are added to a vocabulary that lacks them, or left out."""
    concepts: InputFile | None = setting(fingerprinted=False)
    """Read only if the corpus gives a supplementary concept by name."""
    concepts_digest: str | None = setting()

    label = "corpus"
    version = 5

    def build(self, folder: Path) -> None:
        listed = {}
        for (split, _), file in zip(self.listed, self.id_lists, strict=True):
            with file.fetched() as path:
                listed[split] = read_id_list(path)
        parsed = [place for reader in self.readers for place in reader.parsed()]
        vocabulary = Vocabulary.load(self.vocabulary.folder / VOCABULARY)
        write_corpus(
            parsed,
            vocabulary,
            self.settings,
            listed,
            folder,
            by_last_digit=self.by_last_digit,
            add_headings=self.add_headings,
            concepts=self._read_concepts,
        )

    def _read_concepts(self) -> list[Concept]:
        if not self.concepts:
            return []
        with self.concepts.fetched() as path:
            return read_concepts(path)


class ResplitCorpus(Stage):
    corpus: Stage = upstream()
    pooled: tuple[SplitName, ...] = setting()
    newest: int = setting()
    share: float = setting()

    @property
    def label(self) -> str:
        return f"corpus{self.branch}"

    @cached_property
    def branch(self) -> str:
        return "-refit" if "test" in self.pooled else "-newest"

    def build(self, folder: Path) -> None:
        write_resplit(self.corpus.folder, self.pooled, self.newest, self.share, folder)


class HoldOut(Stage):
    """A corpus for members that must not have seen some of the training citations."""

    corpus: Stage = upstream()
    share: float = setting()
    most: int = setting()

    label = "corpus-held-out"
    branch = "-held-out"

    def build(self, folder: Path) -> None:
        write_held_out(self.corpus.folder, self.share, self.most, folder)


def plan_corpus(
    corpus: str | None, vocabulary: Path | None, settings: CorpusSettings, workdir: Path
) -> Stage:
    """``corpus`` is a file, folder or glob. None is NLM's if the settings say so, or the sample."""
    mesh: InputFile = input_file(vocabulary, workdir) if vocabulary else sample.MESH
    files: Sequence[InputFile] = [sample.BASELINE]
    lists = {split: getattr(settings, f"{split}_ids") for split in ("train", "validation", "test")}
    id_lists = {split: input_file(path, workdir) for split, path in lists.items() if path}
    concepts, concepts_digest, recent = None, None, 0
    if corpus is not None:
        files = own = input_files(corpus, workdir)
        concepts = concept_source(corpus, vocabulary, settings, workdir)
        # A corpus of ids must not be split and learned again for a new list of concepts.
        if concepts and settings.concepts and names_substances(file.path for file in own):
            concepts_digest = concepts.digest
    elif settings.nlm.enabled:
        files, mesh = _nlm_inputs(settings, mesh if vocabulary else None, workdir)
        recent = settings.nlm.recent_citations
    # Where files lie and how they arrive is no part of the result.
    without_paths = {f"{split}_ids": Path("listed") for split in id_lists}
    without_places = without_paths | {"nlm": NlmSettings(recent_citations=recent), "concepts": None}
    return SplitCorpus(
        vocabulary=ReadVocabulary(
            workdir=workdir, file=mesh, digest=mesh.digest, year=year_named(mesh.name)
        ),
        readers=_plan_readers(files, workdir),
        settings=settings.model_copy(update=without_places),
        by_last_digit=files[0] is sample.BASELINE and not settings.rules_given(),
        id_lists=tuple(id_lists.values()),
        listed=tuple((split, file.digest) for split, file in id_lists.items()),
        add_headings=vocabulary is None,
        concepts=concepts,
        concepts_digest=concepts_digest,
    )


def concept_source(
    corpus: str | None, vocabulary: Path | None, settings: CorpusSettings, workdir: Path
) -> InputFile | None:
    """The supplementary concepts for the run that ``plan_corpus`` plans from the same arguments.

    None with a vocabulary of the user's own, since such a run must work without a network.
    """
    if settings.concepts:
        return input_file(settings.concepts, workdir)
    if vocabulary:
        return None
    if corpus is None and settings.nlm.enabled:
        from tasks.corpus.nlm import Release
        from tasks.corpus.nlm_mesh import nlm_concepts

        release = Release.listed(settings.nlm, workdir)
        return nlm_concepts(release.year, release.downloader, workdir)
    return sample.CONCEPTS


def plan_resplit(corpus: Stage, *, newest: int = 0, share: float = 1.0) -> Stage:
    """The corpus with only the newest share of its training split, and at most ``newest``."""
    if not newest and share >= 1:
        return corpus
    return ResplitCorpus(corpus=corpus, pooled=("train",), newest=newest, share=share)


def plan_refit(corpus: Stage, newest: int = 0) -> Stage:
    """Trains on the newest citations of all three splits, so its test split proves nothing."""
    pooled: tuple[SplitName, ...] = ("train", "validation", "test")
    return ResplitCorpus(corpus=corpus, pooled=pooled, newest=newest, share=1.0)


def _nlm_inputs(
    settings: CorpusSettings, mesh: InputFile | None, workdir: Path
) -> tuple[list[InputFile], InputFile]:
    """NLM's files of citations, and its MeSH unless one is given."""
    from tasks.corpus.nlm import Release
    from tasks.corpus.nlm_mesh import mesh_place, nlm_vocabulary
    from tasks.corpus.recent import RecentFiles

    release = Release.listed(settings.nlm, workdir)
    recent = RecentFiles(release, settings) if settings.nlm.recent_citations else None
    if recent:
        recent.announce(None if mesh else mesh_place(settings.nlm, release.year))
    mesh = mesh or nlm_vocabulary(release.year, release.downloader, workdir)
    if not recent:
        return release.files(release.paths), mesh
    # The graph depends on what the files hold, so they are read while it is planned.
    files = recent.files(
        lambda file: _read_now(file, workdir), lambda file: _plan_file(file, workdir).complete()
    )
    return files, mesh


def _read_now(file: InputFile, workdir: Path) -> Path:
    """The file's checkpoint, built in this process unless a sound one is there."""
    single = _plan_file(file, workdir)
    with single.checkpoint.claimed():
        if not single.checkpoint.is_intact(thorough=True):
            single.checkpoint.discard()
    single.run()
    return single.folder


def _plan_file(file: InputFile, workdir: Path) -> ReadFile:
    return ReadFile(workdir=workdir, file=file, digest=file.digest)


def _plan_readers(files: Sequence[InputFile], workdir: Path) -> tuple[ReadFile | ReadGroup, ...]:
    """The last few stay single, so that a new update file leaves every group as it was."""
    grouped = len(files) - len(files) % _GROUP_SIZE if len(files) > _MOST_SINGLE_FILES else 0
    groups = [tuple(files[start : start + _GROUP_SIZE]) for start in range(0, grouped, _GROUP_SIZE)]
    return (
        *(
            ReadGroup(workdir=workdir, files=group, digests=tuple(file.digest for file in group))
            for group in groups
        ),
        *(_plan_file(file, workdir) for file in files[grouped:]),
    )
