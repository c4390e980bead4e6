"""``meshline serve``."""

from argparse import Namespace

from pipeline.indexer import Indexer
from pipeline.service import serve


def run(options: Namespace) -> int:
    serve(Indexer.load(options.model), options.host, options.port, options.learn_into)
    return 0
