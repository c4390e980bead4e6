"""``meshline convert``."""

from argparse import Namespace
from functools import cache, partial
from operator import attrgetter

import orjson

from pipeline.cli.destination import destination
from pipeline.cli.inputs import Inputs, chosen_concepts, chosen_vocabulary
from pipeline.cli.messages import Meter
from tasks.base.citation import OPTIONAL_LISTS
from tasks.base.errors import SettingsError
from tasks.corpus.cleaning import cleaned

_KEYS = ("id", "title", "abstract", "journal", "year", "mesh", "indexing", "doi", *OPTIONAL_LISTS)
_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".ris", ".nbib", ".xml", ".parquet")


def run(options: Namespace) -> int:
    if options.output and options.output.suffix.lower() in _OTHER_FORMATS:
        raise SettingsError(f"convert writes only JSON Lines; end {options.output} in .jsonl.")
    meter = Meter("Converted", options.output, quiet=options.quiet)
    inputs = Inputs(options.files, meter, options.column)
    vocabulary = cache(partial(chosen_vocabulary, options.vocabulary))
    concepts = cache(partial(chosen_concepts, options.concepts, options.vocabulary))
    # A mistyped path must fail even when no name turns out to need it.
    if options.vocabulary:
        vocabulary()
    if options.concepts:
        concepts()
    read = filter(None, [*inputs.sources, options.vocabulary, options.concepts])
    values_of = attrgetter(*_KEYS)
    with destination(options.output, read) as stream:
        for citation in meter.counting(map(cleaned, inputs.current(vocabulary, concepts))):
            line = dict(zip(_KEYS, values_of(citation), strict=True))
            if citation.id_is_local:
                line["id_is_local"] = True
            if citation.reviewed is False:
                line["reviewed"] = False
            stream.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    meter.finish()
    return inputs.exit_status()
