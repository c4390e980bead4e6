"""Luigi tasks that train the convolutional networks."""

from pathlib import Path
from typing import Any, NamedTuple

from tasks.base.errors import SettingsError
from tasks.base.task import Stage, setting, upstream
from tasks.io.files import link_tree, write_json
from tasks.members.cnn.settings import CnnSettings, NetworkSettings
from tasks.members.task import MemberStage, Request, System, plan_split, plan_system
from tasks.members.training import Device
from tasks.text.focus import Focus, Slot
from tasks.text.task import Sources


class _Training(Stage):
    """The parameters of a network, its heading aside."""

    sources: Sources = upstream()
    word2vec: Stage | None = upstream()
    extra_inputs: tuple[tuple[Stage, Stage], ...] = upstream()
    """Other systems' predictions of the training and the validation split."""
    settings: NetworkSettings = setting()
    seed: int = setting()
    replica: int = setting()
    """Tells a vote's random starts apart."""
    device: Device = setting(fingerprinted=False)

    version = 3
    modules = ("tasks.members.cnn.train",)

    def __init__(self, **parameters: Any) -> None:
        super().__init__(**parameters)
        self.wants_gpu = self.device != "cpu"

    @property
    def network(self) -> str:
        return f"{'pre' if self.word2vec else 'rand'}-{self.replica + 1}"

    @property
    def variant(self) -> str:
        return f"cnn-{'features-' if self.extra_inputs else ''}{self.network}"

    def headings_in(self, slots: list[Slot]) -> list[str]:
        data = self.sources.open()
        return data.headings.take(Focus(data).columns(slots))

    def train(self, ids: list[str], folder: Path) -> None:
        from tasks.members.cnn.train import Inputs, train_networks

        inputs = Inputs(
            self.word2vec.folder if self.word2vec else None,
            [train.folder for train, _ in self.extra_inputs],
            [validation.folder for _, validation in self.extra_inputs],
        )
        seed = (self.seed, self.replica, int(self.word2vec is not None))
        scratch = self.checkpoint.scratch / "-".join((ids[0], ids[-1], str(len(ids))))
        train_networks(
            self.sources.open(), ids, inputs, self.settings, seed, scratch, folder, self.device
        )


class TrainTogether(_Training):
    """On a GPU, trains the slots' networks as one group. On the CPU it leaves them to each slot."""

    slots: tuple[Slot, ...] = setting()

    @property
    def label(self) -> str:
        return f"{self.variant}-together"

    def network_for(self, slot: Slot) -> "TrainNetwork":
        shared = {name: value for name, value in self.param_kwargs.items() if name != "slots"}
        return TrainNetwork(**shared, slot=slot, together=self)

    def build(self, folder: Path) -> None:
        from tasks.members.convolution.device import choose_device

        if choose_device(self.device).type == "cuda":
            waiting = [slot for slot in self.slots if not self.network_for(slot).complete()]
            if ids := self.headings_in(waiting):
                self.train(ids, folder)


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
    sources: Sources = upstream()
    networks: tuple[TrainNetwork, ...] = upstream()
    settings: NetworkSettings = setting()
    votes: int = setting()
    alone: int = setting()
    needs: tuple[str, ...] = setting()

    version = 2
    modules = ("tasks.members.cnn.gather",)

    def parts(self) -> tuple[Stage, ...]:
        # A network that was finished earlier, under other slots, did not run this group.
        groups = dict.fromkeys(network.together for network in self.networks)
        return (*self.networks, *(group for group in groups if group.complete()))

    def build(self, folder: Path) -> None:
        from tasks.members.cnn.gather import gather_networks

        trained: dict[Slot, dict[str, Path]] = {}
        for network in self.networks:
            trained.setdefault(network.slot, {})[network.network] = network.folder
        member, training = gather_networks(
            self.sources.open(), trained, self.settings, self.votes, self.alone, self.needs
        )
        member.save(folder / self.MEMBER)
        write_json(folder / self.FACTS, training)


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


def plan_cnn(request: Request) -> System:
    """A task for each heading's each network, and one that gathers them."""
    sources, slots, settings = request.sources.text_only, request.slots, request.settings
    options, needs = request.declaration.options, request.needs
    extra_inputs = tuple(
        (plan_split(one.member, one.test.sources, "train", (), request.shards), one.validation)
        for one in needs
    )
    is_vote = options["start"] == "both"
    wanted = _voting_slots(slots, settings) if is_vote else slots
    starts = [_Start(None if options["start"] == "random" else request.word2vec, 0)]
    starts += [_Start(None, replica) for replica in range(settings.random_voters if is_vote else 0)]
    networks = []
    for start in starts:
        # A network that a single system shares must be in the same group for both.
        shared = start.replica == 0 and not (extra_inputs and start.word2vec is None)
        grouped = slots if shared else wanted
        for first in range(0, len(grouped), settings.networks_at_once):
            together = TrainTogether(
                sources=sources,
                extra_inputs=extra_inputs,
                settings=settings.network,
                seed=request.seed,
                device=request.device,
                slots=grouped[first : first + settings.networks_at_once],
                **start._asdict(),
            )
            networks += [together.network_for(slot) for slot in together.slots if slot in wanted]
    member = GatherNetworks(
        system=request.name,
        sources=sources,
        networks=tuple(networks),
        settings=settings.network,
        votes=settings.votes_needed if is_vote else 1,
        alone=settings.single_most_frequent if options.get("best_alone") else 0,
        needs=tuple(given.name for given in needs),
    )
    return plan_system(member, sources, needs)
