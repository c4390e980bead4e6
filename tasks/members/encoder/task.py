"""Luigi tasks that fetch a pretrained encoder, encode with it, and train the member."""

from pathlib import Path
from typing import Any

from tasks.base.errors import SettingsError
from tasks.base.task import Stage, setting, upstream
from tasks.corpus.task import HoldOut
from tasks.io.arrays import load_mapped, save_mapped
from tasks.io.files import file_digest, link_tree, write_json
from tasks.members.encoder.settings import (
    STORED_VECTORS,
    EncoderSettings,
    TrainingSettings,
    missing_library,
)
from tasks.members.task import MemberStage, Predict, Request, System, plan_split, plan_system
from tasks.members.training import Device
from tasks.text.task import Sources, Tokenise


class FetchEncoder(Stage):
    workdir: Path = setting(fingerprinted=False)
    name: str | Path = setting(fingerprinted=False)
    identity: tuple[str, ...] = setting()
    """A hub's name and revision, or the checksums of a folder's files."""
    revision: str = setting()
    max_tokens: int = setting()

    label = "encoder-pretrained"
    # A wrong name should stop the run at its start.
    priority = 100

    def build(self, folder: Path) -> None:
        from tasks.members.encoder.pretrained import fetch

        fetch(self.name, self.revision, self.max_tokens, folder)


class _OnDevice(Stage):
    device: Device = setting(fingerprinted=False)

    priority = 60

    def __init__(self, **parameters: Any) -> None:
        super().__init__(**parameters)
        self.wants_gpu = self.device != "cpu"


class EncodeNames(_OnDevice):
    sources: Sources = upstream()
    pretrained: FetchEncoder = upstream()

    label = "encoder-names"

    def build(self, folder: Path) -> None:
        from tasks.members.encoder.train import name_vectors

        names = self.sources.open().vocabulary.names
        save_mapped(folder, names=name_vectors(self.pretrained.folder, names, self.device))


class EncodeCitations(_OnDevice):
    sources: Sources = upstream()
    pretrained: FetchEncoder = upstream()
    shard: tuple[int, int] = setting()

    @property
    def label(self) -> str:
        return f"encoder-vectors-{self.shard[0] + 1}-of-{self.shard[1]}"

    def build(self, folder: Path) -> None:
        from tasks.members.encoder.train import encode_shard

        encode_shard(self.pretrained.folder, self.sources.open(), self.shard, self.device, folder)


class TrainEncoder(_OnDevice, MemberStage):
    sources: Sources = upstream()
    inputs: tuple[tuple[Predict, Predict], ...] = upstream()
    """Each needed member's predictions of the training and validation splits."""
    names: EncodeNames = upstream()
    pretrained: FetchEncoder = upstream()
    vectors: tuple[EncodeCitations, ...] = upstream(fingerprinted=False)
    fine_tune: bool = setting()
    settings: TrainingSettings = setting()
    seed: int = setting()

    predicts_on_gpu = True

    def parts(self) -> tuple[Stage, ...]:
        """A head for the reranker's sake reuses vectors that are already counted."""
        own = self.sources == self.names.sources or self.fine_tune
        return (self.names, *self.vectors) if own else ()

    def build(self, folder: Path) -> None:
        from tasks.members.encoder.texts import load_vectors
        from tasks.members.encoder.train import train_encoder

        member, facts = train_encoder(
            self.sources.open(),
            {train.system: (train.folder, validation.folder) for train, validation in self.inputs},
            self.pretrained.folder,
            load_mapped(self.names.folder, "names"),
            None if self.fine_tune else load_vectors(shard.folder for shard in self.vectors),
            self.settings,
            self.seed,
            self.device,
            self.checkpoint.scratch,
        )
        member.save(folder / self.MEMBER)
        for number, shard in enumerate(self.vectors):
            link_tree(shard.folder, folder / STORED_VECTORS / str(number))
        write_json(folder / self.FACTS, facts)


def _plan_pretrained(settings: EncoderSettings, workdir: Path) -> FetchEncoder:
    if problem := missing_library():
        raise SettingsError(problem)
    identity: tuple[str, ...] = (settings.model,)
    if folder := settings.folder:
        if not (folder / "config.json").is_file():
            raise SettingsError(
                f"encoder.folder is {folder}, which has no config.json; name a folder that "
                "transformers' save_pretrained wrote, or a copy of the encoder's files on the hub."
            )
        identity = tuple(file_digest(path) for path in sorted(folder.iterdir()) if path.is_file())
    elif Path(settings.model).is_dir():
        raise SettingsError(f"encoder.model is the folder {settings.model}; use encoder.folder.")
    return FetchEncoder(
        workdir=workdir,
        name=folder or settings.model,
        identity=identity,
        revision=settings.revision,
        max_tokens=settings.max_tokens,
    )


def plan_encoder(request: Request) -> System:
    """A frozen encoder's vectors are made once, also for the corpus with citations held out."""
    settings, sources, device = request.settings, request.sources.text_only, request.device
    corpus = sources.corpus.corpus if isinstance(sources.corpus, HoldOut) else sources.corpus
    pretrained = _plan_pretrained(settings, corpus.checkpoint.workdir)
    whole = Sources(corpus, Tokenise(corpus=corpus))
    shards = 0 if settings.fine_tune else settings.shards
    member = TrainEncoder(
        system=request.name,
        sources=sources,
        inputs=tuple(
            (plan_split(one.member, one.test.sources, "train", (), request.shards), one.validation)
            for one in request.needs
        ),
        names=EncodeNames(sources=whole, pretrained=pretrained, device=device),
        pretrained=pretrained,
        vectors=tuple(
            EncodeCitations(sources=whole, pretrained=pretrained, shard=(n, shards), device=device)
            for n in range(shards)
        ),
        fine_tune=settings.fine_tune,
        settings=settings.training,
        seed=request.seed,
        device=device,
    )
    return plan_system(member, sources, request.needs, request.shards)
