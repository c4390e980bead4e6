"""Tokens and tf-idf of words and word pairs on one core, against scikit-learn's vectoriser.

Both sides start from the training split's text and end with its matrix. Ours also stems and zones.
"""

import argparse
import time
from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.data import prepared
from benchmarks.markdown import markdown_table
from tasks.text.features import Vectoriser
from tasks.text.settings import FeatureSettings
from tasks.text.stems import STOP_WORDS
from tasks.text.tokens import tokenise

_PAPERS = FeatureSettings(min_citations=5, min_pair_citations=5, pair_weight=1)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus in place of the sample")
    data, settings = prepared(parser.parse_args(argv).corpus).open(), _PAPERS
    citations, names = data.citations("train", "title", "abstract"), data.vocabulary.names
    texts = [f"{row['title']} {row['abstract']}" for row in citations.to_pylist()]
    peer = TfidfVectorizer(
        ngram_range=(1, 2),
        stop_words=list(STOP_WORDS),
        min_df=settings.min_citations,
        max_df=settings.max_share,
        sublinear_tf=True,
    )

    def ours() -> int:
        tokens = tokenise(citations)
        return Vectoriser.fit(tokens, names, settings).transform(tokens).width

    ours()  # Loads the compiled kernels.
    rows, times = [], []
    for name, run in (
        ("scikit-learn", lambda: peer.fit_transform(texts).shape[1]),
        ("meshline", ours),
    ):
        started = time.process_time()
        width = run()
        times.append(time.process_time() - started)
        timing = f"{times[-1]:.2f}", f"{times[0] / times[-1]:.1f}×"
        rows.append([name, f"{len(texts):,}", f"{width:,}", *timing])
    print(markdown_table(["Vectoriser", "Citations", "Features", "CPU seconds", "Speed"], rows))


if __name__ == "__main__":
    main()
