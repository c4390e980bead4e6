"""The member that holds the binary networks of some headings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Floats, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import Lexicon
from tasks.base.predictions import Predictions
from tasks.io.arrays import save_arrays
from tasks.io.files import read_json, write_json
from tasks.members.cnn.network import Network
from tasks.members.convolution.words import IndexedText
from tasks.members.member import Member, stored_covered, stored_needs


def scores_for(predictions: Predictions, ui: str) -> Floats:
    """One heading's score in each citation, and 0 where it is not a candidate."""
    scores = predictions.scores
    dense = np.zeros(scores.height, np.float32)
    found = scores.columns == predictions.headings.lookup([ui])[0]
    dense[scores.entry_rows[found]] = scores.values[found]
    return dense


class Cnn(Member):
    """Each heading has one network, or several that vote.

    A vote's score is the ``votes``-th highest probability, which is over a half exactly when that
    many networks assign the heading.
    """

    def __init__(
        self,
        headings: Headings,
        words: Lexicon,
        networks: Mapping[str, Sequence[Network]],
        votes: int,
        needs: tuple[str, ...] = (),
    ) -> None:
        self.headings = headings
        self.words = words
        self.networks = dict(sorted(networks.items()))
        self.votes = votes
        self.needs = needs
        self.covered = headings.lookup(self.networks)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        text = IndexedText.of(batch.tokens, self.words)
        scores = np.empty((len(batch), len(self.covered)), np.float32)
        extra = np.empty((len(batch), len(self.needs)), np.float32)
        for place, (ui, voters) in enumerate(self.networks.items()):
            for number, name in enumerate(self.needs):
                extra[:, number] = scores_for(inputs[name], ui)
            ranked = np.sort([voter.probabilities(text, extra) for voter in voters], axis=0)
            scores[:, place] = ranked[-min(self.votes, len(voters))]
        return Predictions.of_probabilities(self.headings, self.covered, scores)

    def write(self, folder: Path) -> None:
        self.words.save(folder / "words.txt")
        for place, voters in enumerate(self.networks.values()):
            for number, voter in enumerate(voters):
                save_arrays(folder / f"{place}-{number}", **voter.arrays())
        sizes = [len(voters) for voters in self.networks.values()]
        write_json(folder / "networks.json", {"votes": self.votes, "voters": sizes})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        stored = read_json(folder / "networks.json")
        ids = headings.take(stored_covered(folder, headings))
        networks = {
            ui: [Network.load(folder / f"{place}-{number}") for number in range(size)]
            for place, (ui, size) in enumerate(zip(ids, stored["voters"], strict=True))
        }
        words, needs = Lexicon.load(folder / "words.txt"), stored_needs(folder)
        for voters in networks.values():
            require(voters and stored["votes"] > 0, "a heading has no vote")
            for voter in voters:
                voter.check(len(words))
                inputs = len(voter.feature_scales) + len(needs)
                require(voter.weights.shape == (inputs,), "a network's sizes disagree")
        return cls(headings, words, networks, stored["votes"], needs)
