"""Word vectors from gensim, stored as plain arrays."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from tasks.base.arrays import Floats
from tasks.base.errors import InputError, MeshlineError
from tasks.base.lexicon import Lexicon
from tasks.io.arrays import load_mapped, save_mapped
from tasks.runtime.progress import report
from tasks.text.dataset import Dataset
from tasks.text.settings import Word2VecSettings


class WordVectors(NamedTuple):
    words: Lexicon
    vectors: Floats
    """Words × dimensions."""

    def save(self, folder: Path) -> None:
        save_mapped(folder, vectors=self.vectors)
        self.words.save(folder / "words.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Lexicon.load(folder / "words.txt"), load_mapped(folder, "vectors"))


def _write_corpus(data: Dataset, path: Path) -> Counter[str]:
    """One citation a line, which gensim's threads read without the GIL. Gives the word counts."""
    counts: Counter[str] = Counter()
    with path.open("w", encoding="utf-8") as lines:
        for split in ("train", "validation", "unlabelled"):
            tokens = data.tokens(split)
            words = np.array(tokens.words.entries, object)
            for start, stop in zip(tokens.offsets[:-1], tokens.offsets[1:], strict=True):
                lines.write(" ".join(words[tokens.ids[start:stop]].tolist()) + "\n")
            counts.update(dict(zip(words, tokens.word_counts().tolist(), strict=True)))
    return counts


def train_word2vec(
    data: Dataset, settings: Word2VecSettings, seed: int, threads: int, scratch: Path
) -> WordVectors:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Progress(CallbackAny2Vec):  # type: ignore[misc]
        epochs = 0

        def on_epoch_end(self, model: Any) -> None:
            self.epochs += 1
            report(self.epochs / settings.epochs)

    corpus = scratch / "corpus.txt"
    counts = _write_corpus(data, corpus)
    written = counts.total()
    model = Word2Vec(
        vector_size=settings.dimensions,
        window=settings.window,
        min_count=settings.min_count,
        sg=int(settings.skip_gram),
        seed=seed,
        workers=1 if settings.reproducible else threads,
    )
    model.build_vocab_from_freq(counts)
    if not len(model.wv):
        raise InputError(
            f"No word occurs {settings.min_count} times in the corpus; give a larger one or lower "
            "word2vec.min_count."
        )
    _, read = model.train(
        corpus_file=str(corpus),
        total_words=written,
        epochs=settings.epochs,
        callbacks=[Progress()],
    )
    # Threads start at even byte offsets and stop at even word counts, so the total is not exact.
    if read < 0.8 * written * settings.epochs:
        raise MeshlineError(
            f"Word2Vec read {read} words of {written * settings.epochs} from {corpus}; check the "
            "disk and run again."
        )
    return WordVectors(Lexicon(model.wv.index_to_key), model.wv.vectors)
