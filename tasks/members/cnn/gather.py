"""Joins trained networks into one member, and collects their training facts for the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tasks.io.files import read_json
from tasks.members.cnn.member import Cnn
from tasks.members.cnn.network import Network
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.convolution.words import frequent_words
from tasks.text.dataset import Dataset
from tasks.text.focus import Focus, Slot

WEIGHTS = "weights"
FACTS = "facts.json"


def gather_networks(
    data: Dataset,
    trained: Mapping[Slot, Mapping[str, Path]],
    settings: NetworkSettings,
    votes: int,
    alone: int,
    needs: tuple[str, ...],
) -> tuple[Cnn, dict[str, Any]]:
    """``trained`` holds each slot's folders by network name.

    The ``alone`` most frequent headings keep only the network with the best validation F.
    """
    focus = Focus(data)
    found = {focus.column(slot): folders for slot, folders in trained.items()}
    columns = [column for column in found if column is not None]
    commonest = sorted(columns, key=lambda column: -focus.positives[column])[:alone]
    networks = {}
    training: dict[str, Any] = {"train_examples": 0, "curves": [], "trigrams": []}
    for column in columns:
        ui = data.headings.entries[column]
        facts = {name: read_json(folder / ui / FACTS) for name, folder in found[column].items()}
        for name, fact in facts.items():
            subject = {"ui": ui, "name": data.vocabulary.names[column], "network": name}
            training["train_examples"] += fact["train_examples"]
            training["curves"].append(subject | fact["curve"])
            training["trigrams"].append(subject | {"filters": fact["trigrams"]})
        best = {name: max(fact["curve"]["validation_f"]) for name, fact in facts.items()}
        voters = [max(best, key=best.__getitem__)] if column in commonest else list(best)
        networks[ui] = [Network.load(found[column][name] / ui / WEIGHTS) for name in voters]
    words = frequent_words(data.tokens("train"), settings.min_count, settings.max_words)
    training["skipped"] = _skipped(focus, list(trained))
    return Cnn(data.headings, words, networks, votes, needs), training


def _skipped(focus: Focus, slots: Sequence[Slot]) -> list[dict[str, object]]:
    """The slots with too few positives, not those whose heading has another slot."""
    skipped = []
    for slot in slots:
        column = focus.find(slot.heading)
        positives = 0 if column is None else int(focus.positives[column])
        if positives < slot.min_positives:
            heading = slot.heading if isinstance(slot.heading, str) else slot.label
            skipped.append({"heading": heading, "positives": positives})
    return skipped
