"""The Luigi tasks that train any declared member and have it predict a split."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from tasks.base.citation import SplitName
from tasks.base.errors import MeshlineError
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.base.task import Stage, setting, upstream
from tasks.io.files import link_file
from tasks.members.batches import predict_split, write_batches
from tasks.members.declaration import Declaration
from tasks.members.loading import load_member
from tasks.members.registry import declarations
from tasks.members.training import CROSS_FITTED, FACTS, Device, TrainedSystems, Training
from tasks.text.focus import Focus, Slot
from tasks.text.task import Sources


class MemberStage(Stage):
    """Saves the member of ``system`` in ``MEMBER``. JSON facts may lie beside it, in ``FACTS``."""

    system: str = setting()

    MEMBER, FACTS = "member", FACTS
    cross_fits = False
    """Whether it also stores the member's validation predictions, which it cross-fitted."""
    predicts_on_gpu = False
    """Whether the stages that have the member predict want a GPU, if this one does."""

    @property
    def label(self) -> str:
        return self.system

    @property
    def member_folder(self) -> Path:
        return self.folder / self.MEMBER


class Predict(Stage):
    """One system's predictions for one split, or for one shard of its citations."""

    system: str = setting()
    split: SplitName = setting()
    member: MemberStage = upstream()
    sources: Sources = upstream()
    inputs: tuple["Predict", ...] = upstream(default=())
    shard: tuple[int, int] = setting(default=(0, 1))
    shards: tuple["Predict", ...] = upstream(fingerprinted=False, default=())

    def __init__(self, **parameters: Any) -> None:
        super().__init__(**parameters)
        self.wants_gpu = self.member.predicts_on_gpu and self.member.wants_gpu and not self.shards

    @property
    def label(self) -> str:
        index, count = self.shard
        return f"{self.system}-{self.split}" + (f"-{index + 1}-of-{count}" if count > 1 else "")

    def parts(self) -> tuple[Stage, ...]:
        return self.shards

    def build(self, folder: Path) -> None:
        path = folder / f"{self.shard[0]:05d}.parquet"
        if self.shards:
            for shard in self.shards:
                for part in shard.folder.glob("*.parquet"):
                    link_file(part, folder / part.name)
        elif self.split == "validation" and self.member.cross_fits:
            link_file(self.member.folder / CROSS_FITTED, path)
        else:
            inputs = {given.system: given.folder for given in self.inputs}
            member, data = self.member.member_folder, self.sources.open()
            write_batches(predict_split(member, data, self.split, inputs, *self.shard), path)

    def read(self, headings: Headings) -> Predictions:
        return Predictions.read(self.folder, headings, 0, self.sources.open().size(self.split))


class System(NamedTuple):
    """A trained member and its predictions: what ensembles and scoring take."""

    member: MemberStage
    validation: Predict
    test: Predict

    @property
    def name(self) -> str:
        return self.test.system


class MemberStages(NamedTuple):
    """The stages behind ``TrainedSystems``, to pass as one ``upstream()`` parameter."""

    sources: Sources
    stages: tuple[MemberStage, ...]

    @classmethod
    def of(cls, sources: Sources, systems: Iterable[System]) -> "MemberStages":
        """These systems' members, and those of all that they may need."""
        return cls(sources, tuple(_members_behind(system.test for system in systems).values()))

    @property
    def folders(self) -> dict[str, Path]:
        return {stage.system: stage.member_folder for stage in self.stages}

    def open(self) -> TrainedSystems:
        return TrainedSystems(self.sources.open(), self.folders)


def _members_behind(predictions: Iterable[Predict]) -> dict[str, MemberStage]:
    members: dict[str, MemberStage] = {}
    for stage in predictions:
        members |= {**_members_behind(stage.inputs), stage.system: stage.member}
    return members


class TrainMember(MemberStage):
    """Calls the declared class's ``train``, and saves what it gives."""

    declared: str = setting()
    declared_version: int = setting()
    trained: MemberStages = upstream()
    held_out: tuple[MemberStages, ...] = upstream()
    validation: tuple[Predict, ...] = upstream()
    word2vec: Stage | None = upstream()
    concepts: Stage | None = upstream()
    needs: tuple[str, ...] = setting()
    slots: tuple[Slot, ...] = setting()
    settings: Any = setting()
    seed: int = setting()
    device: Device = setting(fingerprinted=False)

    def __init__(self, **parameters: Any) -> None:
        super().__init__(**parameters)
        self.declaration = declared = declarations()[self.declared]
        self.modules, self.priority = declared.modules, declared.priority
        predicts = declared.held_out and any(one.predicts_on_gpu for one in self.trained.stages)
        self.wants_gpu = bool(declared.wants_gpu or predicts) and self.device != "cpu"
        self.cross_fits = declared.learns_from_validation and not declared.is_ensemble

    def parts(self) -> tuple[Stage, ...]:
        """Members that exist for its sake, or that it only extends, count as its own training."""
        combines = self.declaration.learns_from_validation or self.declaration.is_ensemble
        own = () if combines else (one for one in self.trained.stages if one.system in self.needs)
        return (*own, *(stage for retrained in self.held_out for stage in retrained.stages))

    def build(self, folder: Path) -> None:
        systems = self.trained.open()
        training = Training(
            systems.data,
            self.settings,
            self.seed,
            folder,
            self.checkpoint.scratch,
            self.needs,
            systems,
            [retrained.open() for retrained in self.held_out],
            {given.system: given.folder for given in self.validation},
            self.declaration.options,
            sorted(Focus(systems.data).columns(self.slots)) if self.slots else (),
            self.word2vec.folder if self.word2vec else None,
            self.device,
            self.concepts.folder if self.concepts else None,
        )
        member = self.declaration.member_class.train(training)
        member.needs = member.needs or self.needs
        member.save(folder / self.MEMBER)
        if self.cross_fits and not (folder / CROSS_FITTED).exists():
            raise MeshlineError(
                f"{self.system} learns from validation data, so its train method must call "
                "store_cross_fitted."
            )


class RefitMember(MemberStage):
    """Keeps what a member learned from validation data, for a corpus that has taken that in."""

    sources: Sources = upstream()
    fitted: MemberStage = upstream()

    def build(self, folder: Path) -> None:
        data = self.sources.open()
        member = load_member(self.fitted.member_folder, data.headings)
        member.refitted(data).save(folder / self.MEMBER)


class Request(NamedTuple):
    """What one system is planned from."""

    name: str
    declaration: Declaration
    sources: Sources
    settings: Any = None
    needs: tuple[System, ...] = ()
    held_out: tuple[MemberStages, ...] = ()
    word2vec: Stage | None = None
    slots: tuple[Slot, ...] = ()
    seed: int = 0
    device: Device = "auto"
    shards: int = 1
    concepts: Stage | None = None


def plan_member(request: Request) -> System:
    """One task to train it, unless its declaration has a plan of its own."""
    declared, needs = request.declaration, request.needs
    if declared.plan:
        planned: System = resolve_name(declared.plan)(request)
        return planned
    # A member that reads no features must not be trained again when only they change.
    reads_features = "features" in declared.uses or any(one.test.sources.features for one in needs)
    sources = request.sources if reads_features else request.sources.text_only
    member = TrainMember(
        system=request.name,
        declared=declared.name,
        declared_version=declared.version,
        trained=MemberStages.of(sources, needs if declared.trains_on_needs else ()),
        held_out=request.held_out,
        validation=tuple(one.validation for one in needs if declared.learns_from_validation),
        word2vec=request.word2vec if "word2vec" in declared.uses else None,
        concepts=request.concepts if "concepts" in declared.uses else None,
        needs=tuple(one.name for one in needs),
        slots=request.slots if "focus" in declared.uses else (),
        settings=request.settings,
        seed=request.seed,
        device=request.device,
    )
    is_quick = declared.is_ensemble or "focus" in declared.uses
    return plan_system(member, sources, needs, 1 if is_quick else request.shards)


def plan_system(
    member: MemberStage, sources: Sources, inputs: tuple[System, ...] = (), shards: int = 1
) -> System:
    """``inputs`` are the systems that the member may need; ``shards`` split the citations."""
    validation = plan_split(
        member, sources, "validation", (one.validation for one in inputs), shards
    )
    test = plan_split(member, sources, "test", (one.test for one in inputs), shards)
    return System(member, validation, test)


def plan_split(
    member: MemberStage, sources: Sources, split: SplitName, inputs: Iterable[Predict], shards: int
) -> Predict:
    task = partial(
        Predict,
        system=member.system,
        split=split,
        member=member,
        sources=sources,
        inputs=(*inputs,),
    )
    whole = shards == 1 or (split == "validation" and member.cross_fits)
    return task(
        shards=tuple(task(shard=(index, shards)) for index in range(0 if whole else shards))
    )
