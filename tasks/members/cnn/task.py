"""Luigi tasks that train the convolutional networks."""

import os
from pathlib import Path
from typing import NamedTuple

from tasks.base.errors import SettingsError
from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.io.files import link_tree, write_json
from tasks.members.cnn.settings import CnnSettings, NetworkSettings
from tasks.members.task import System, plan_system
from tasks.text.focus import Focus, Slot, slots_of
from tasks.text.settings import FocusSettings
from tasks.text.task import Sources


class _Training(Stage):
    """The parameters of a network, its heading aside."""

    sources: Sources = upstream()
    word2vec: Stage | None = upstream()
    evidence: tuple[tuple[Stage, Stage], ...] = upstream()
    """The member and the validation predictions behind each extra input."""
    settings: NetworkSettings = setting()
    seed: int = setting()
    replica: int = setting()
    """Tells a vote's random starts apart."""

    wants_gpu = True
    modules = ("tasks.members.cnn.train",)

    @property
    def network(self) -> str:
        return f"{'pre' if self.word2vec else 'rand'}-{self.replica + 1}"

    @property
    def variant(self) -> str:
        return f"cnn-{'features-' if self.evidence else ''}{self.network}"

    def headings_in(self, slots: list[Slot]) -> list[str]:
        data = self.sources.open()
        columns = dict.fromkeys(map(Focus(data).column, slots))
        return data.headings.take(column for column in columns if column is not None)

    def train(self, ids: list[str], folder: Path) -> None:
        from tasks.members.cnn.train import Inputs, train_networks

        inputs = Inputs(
            self.word2vec.folder if self.word2vec else None,
            [member.folder / MemberStage.LEAVE_ONE_OUT for member, _ in self.evidence],
            [validation.folder for _, validation in self.evidence],
        )
        seed = (self.seed, self.replica, int(self.word2vec is not None))
        scratch = self.checkpoint.scratch / "-".join((ids[0], ids[-1], str(len(ids))))
        train_networks(self.sources.open(), ids, inputs, self.settings, seed, scratch, folder)


class TrainTogether(_Training):
    """On a GPU, trains the slots' networks as one stack. On the CPU it leaves them to each slot."""

    slots: tuple[Slot, ...] = setting()

    @property
    def label(self) -> str:
        return f"{self.variant}-together"

    def network_for(self, slot: Slot) -> "TrainNetwork":
        shared = {name: value for name, value in self.param_kwargs.items() if name != "slots"}
        return TrainNetwork(**shared, slot=slot, together=self)

    def build(self, folder: Path) -> None:
        if has_gpu():
            waiting = [slot for slot in self.slots if not self.network_for(slot).complete()]
            if ids := self.headings_in(waiting):
                self.train(ids, folder)


def has_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return False
    import torch

    return torch.cuda.is_available()


class TrainNetwork(_Training):
    """One heading's network in a folder named by its id, or nothing when the slot is skipped."""

    slot: Slot = setting()
    together: TrainTogether = upstream(fingerprinted=False)

    @property
    def label(self) -> str:
        return f"{self.variant}-{self.slot.label}"

    def build(self, folder: Path) -> None:
        for ui in self.headings_in([self.slot]):
            if (self.together.folder / ui).is_dir():
                link_tree(self.together.folder / ui, folder / ui)
            else:
                self.train([ui], folder)


class GatherNetworks(MemberStage):
    system: str = setting()
    sources: Sources = upstream()
    networks: tuple[TrainNetwork, ...] = upstream()
    settings: NetworkSettings = setting()
    votes: int = setting()
    alone: int = setting()
    needs: tuple[str, ...] = setting()

    modules = ("tasks.members.cnn.gather",)

    @property
    def label(self) -> str:
        return self.system

    def parts(self) -> tuple[Stage, ...]:
        # A network that was finished earlier, under other slots, did not run today's stack.
        stacks = dict.fromkeys(network.together for network in self.networks)
        return (*self.networks, *(stack for stack in stacks if stack.complete()))

    def build(self, folder: Path) -> None:
        from tasks.members.cnn.gather import gather_networks

        trained: dict[Slot, dict[str, Path]] = {}
        for network in self.networks:
            trained.setdefault(network.slot, {})[network.network] = network.folder
        member, training = gather_networks(
            self.sources.open(), trained, self.settings, self.votes, self.alone, self.needs
        )
        member.save(folder / self.MEMBER)
        write_json(folder / self.TRAINING, training)


class _Start(NamedTuple):
    word2vec: Stage | None
    replica: int


def _voting_slots(slots: tuple[Slot, ...], settings: CnnSettings) -> tuple[Slot, ...]:
    def key(heading: str | int, first_rank: int) -> str | int:
        return heading.casefold() if isinstance(heading, str) else heading - first_rank

    known = {key(slot.heading, 0): slot for slot in slots}
    for heading in settings.voting_headings:
        if key(heading, 1) not in known:
            raise SettingsError(
                f"cnn.voting_headings has {heading!r}, which is not in focus; spell it as "
                "focus.groups does, or give a rank up to focus.most_frequent."
            )
    chosen = {known[key(heading, 1)] for heading in settings.voting_headings}
    return tuple(slot for slot in slots if slot in chosen or not chosen)


def plan_cnn(
    name: str,
    sources: Sources,
    word2vec: Stage,
    focus: FocusSettings,
    settings: CnnSettings,
    seed: int,
    evidence: tuple[System, ...] = (),
) -> System:
    """A system of per-heading networks. Only the ``cnn-features`` systems read ``evidence``."""
    sources, slots = sources.text_only, slots_of(focus)
    evidence = evidence if name.startswith("cnn-features") else ()
    single = {"cnn-rand": None, "cnn-pre": word2vec, "cnn-features": word2vec}
    if name in single:
        wanted, starts = slots, [_Start(single[name], 0)]
    else:
        wanted = _voting_slots(slots, settings)
        starts = [_Start(word2vec, 0), *(_Start(None, n) for n in range(settings.random_voters))]
    networks = []
    for start in starts:
        # A network that a single system shares must be in the same stack for both.
        shared = start.replica == 0 and not (evidence and start.word2vec is None)
        stacked = slots if shared else wanted
        for first in range(0, len(stacked), settings.networks_at_once):
            together = TrainTogether(
                sources=sources,
                evidence=tuple((given.member, given.validation) for given in evidence),
                settings=settings.network,
                seed=seed,
                slots=stacked[first : first + settings.networks_at_once],
                **start._asdict(),
            )
            networks += [together.network_for(slot) for slot in together.slots if slot in wanted]
    member = GatherNetworks(
        system=name,
        sources=sources,
        networks=tuple(networks),
        settings=settings.network,
        votes=1 if name in single else settings.votes_needed,
        alone=settings.single_most_frequent if name == "cnn-features-best" else 0,
        needs=tuple(given.name for given in evidence),
    )
    return plan_system(name, member, sources, evidence)
