"""One heading's trained network, run without torch."""

from dataclasses import dataclass

import numpy as np

from tasks.base.arrays import Floats, sigmoid
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.members.convolution.quantised import QuantisedConvolution
from tasks.members.convolution.words import IndexedText

_TRIGRAM = 3
_TOP_TRIGRAMS = 5


@dataclass(frozen=True)
class Network(QuantisedConvolution):
    """The two-way softmax is stored as one logistic unit: the difference of its rows."""

    weights: Floats  # for the pooled features, then the extra inputs
    bias: Floats

    def probabilities(self, text: IndexedText, extra_inputs: Floats) -> Floats:
        """The heading's probability in each citation. ``extra_inputs`` is citations × inputs."""
        inputs = np.hstack([self.max_pool(text)[0], extra_inputs])
        # Unlike a matrix product, this adds up each row in an order that the batch cannot change.
        return sigmoid((inputs * self.weights).sum(axis=1) + self.bias)

    def top_trigrams(self, tokens: Tokens, words: Lexicon) -> list[list[str]]:
        """For each filter of width 3, the trigrams with the highest responses, one a citation.

        The filters that move the score most come first.
        """
        maxima, ends = self.max_pool(IndexedText.of(tokens, words))
        features = np.flatnonzero(
            self.widths.repeat(maxima.shape[1] // len(self.widths)) == _TRIGRAM
        )
        influence = np.abs(self.weights[features]) * maxima[:, features].std(axis=0)
        found = []
        for feature in features[np.argsort(-influence, kind="stable")]:
            whole = np.flatnonzero((ends[:, feature] >= _TRIGRAM - 1) & (maxima[:, feature] > 0))
            trigrams: dict[str, None] = {}
            for citation in whole[np.argsort(-maxima[whole, feature], kind="stable")]:
                stop = tokens.offsets[citation] + int(ends[citation, feature]) + 1
                trigrams[" ".join(tokens.words.take(tokens.ids[stop - _TRIGRAM : stop]))] = None
                if len(trigrams) == _TOP_TRIGRAMS:
                    break
            found.append(list(trigrams))
        return found
