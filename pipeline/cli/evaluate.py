"""``meshline evaluate``."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from pipeline.cli.arguments import DEFAULT_WORKDIR
from pipeline.cli.destination import destination
from pipeline.cli.inputs import Inputs, chosen_vocabulary
from pipeline.cli.messages import Meter, tell
from tasks.base.arrays import Flags, SparseRows
from tasks.base.citation import Citation
from tasks.base.errors import InputError, SettingsError
from tasks.base.predictions import Predictions
from tasks.ensemble.outside import Outside, read_outside
from tasks.model.batching import in_batches
from tasks.model.choice import Cutoff
from tasks.model.model import Model
from tasks.model.workers import map_in_order
from tasks.runtime.machine import usable_cores
from tasks.runtime.terminal import counted
from tasks.scoring.evaluate import evaluate
from tasks.scoring.gold import Gold
from tasks.scoring.table import format_scores

_GOLD_COLUMNS = ["id", "mesh", "indexing"]


def run(options: Namespace) -> int:
    meter = Meter("Scored", options.output, quiet=options.quiet, streams=False)
    inputs, cutoff = Inputs(options.files, meter), Cutoff(options.limit, options.threshold)
    uses_model = options.model or not options.predictions
    model = Model.open(options.model or DEFAULT_WORKDIR) if uses_model else None
    if options.unseen and not model:
        raise SettingsError("--unseen needs a model's training citations; give --model too.")
    own = [model.system(name) for name in options.system or [None]] if model else []
    from_model = model and not options.vocabulary
    vocabulary = model.vocabulary if model and from_model else chosen_vocabulary(options.vocabulary)
    saved = {path: read_outside(path, vocabulary) for path in options.predictions}
    read = [
        *inputs.sources,
        *saved,
        options.vocabulary,
        *(model.folder.rglob("*") if model else ()),
    ]

    with destination(options.output, filter(None, read)) as stream:
        sifter = _Sifter(model, options.unseen)
        tables = sifter.tables(meter.counting(inputs.current(lambda: vocabulary)))
        citations, systems = _predict(model, own, cutoff, tables, options.workers or usable_cores())
        sifter.report(len(citations))
        for path, outside in saved.items():
            wanted = None if model else options.system
            for name, predictions in _saved_systems(path, outside, citations["id"], wanted):
                systems[f"{path}: {name}" if name in systems else name] = cutoff.apply(predictions)
        covered = {
            name: model.headings.take(model.member(name).covered)
            for name in own
            if model and name in model.partial_systems
        }
        result = evaluate(Gold.of(vocabulary, citations), systems, next(iter(systems)), covered)
        result["without_headings"] = sifter.counts["without_headings"]
        result["in_training"] = sifter.counts["in_training"] if model else None
        suffix = (options.output or Path()).suffix.lower()
        as_json = options.format == "json" if options.format else suffix == ".json"
        text = json.dumps(result, indent=1) + "\n" if as_json else format_scores(result)
        stream.write(text.encode())
    return inputs.exit_status()


class _Sifter:
    """Passes on the citations that can be scored, and says what became of the others."""

    def __init__(self, model: Model | None, unseen_only: bool) -> None:
        self.counts: Counter[str] = Counter()
        self._model = model
        self._unseen_only = unseen_only

    def tables(self, citations: Iterable[Citation]) -> Iterator[pa.Table]:
        for _, table in in_batches(filter(self._has_headings, citations)):
            if self._model:
                seen = self._model.training.seen(table)
                self.counts["in_training"] += int(seen.sum())
                table = table.filter(~seen) if self._unseen_only else table
            if len(table):
                yield table
                self.counts["scored"] += len(table)
        if not self.counts["scored"]:
            raise InputError(
                "The model was trained on every one of these citations; give newer ones."
                if self.counts["in_training"]
                else "No citation in the input has MeSH headings to score against; give PubMed "
                "XML, MEDLINE text, or a table or JSON with a mesh column."
            )

    def _has_headings(self, citation: Citation) -> bool:
        self.counts["without_headings"] += not citation.mesh
        return bool(citation.mesh)

    def report(self, scored: int) -> None:
        if lacking := self.counts["without_headings"]:
            tell(f"Left out {counted(lacking, 'citation')} with no headings.")
        if (seen := self.counts["in_training"]) and self._unseen_only:
            tell(f"Left out {counted(seen, 'citation')} in the model's training set.")
        elif seen:
            tell(
                f"The model's training set had {seen:,} of these {counted(scored, 'citation')}, so "
                "its scores are too high; --unseen leaves them out."
            )


def _predict(
    model: Model | None,
    systems: list[str],
    cutoff: Cutoff,
    tables: Iterable[pa.Table],
    workers: int,
) -> tuple[pa.Table, dict[str, Predictions]]:
    """The citations without their text, and the model's predictions for them."""
    work = ((table.select(_GOLD_COLUMNS), table) for table in tables)
    if model is None:
        return pa.concat_tables(gold for gold, _ in work), {}
    done = list(map_in_order(partial(_decide, model, systems, cutoff), work, workers))
    made = {
        name: Predictions.stack([Predictions(model.headings, *parts[name]) for _, parts in done])
        for name in systems
    }
    return pa.concat_tables(gold for gold, _ in done), made


def _decide(
    model: Model, systems: list[str], cutoff: Cutoff, citations: pa.Table
) -> dict[str, tuple[SparseRows, Flags]]:
    """Without the list of headings, which is larger than a batch's scores."""
    made = model.decide(systems, cutoff, citations)
    return {name: (predictions.scores, predictions.assigned) for name, predictions in made.items()}


def _saved_systems(
    path: Path, outside: Outside, ids: pa.ChunkedArray, wanted: list[str] | None
) -> Iterator[tuple[str, Predictions]]:
    if (missing := outside.missing(ids)) == len(ids):
        raise InputError(
            f"{path} has predictions for none of these citations; they are matched by id, so "
            "check that both files use the same ids."
        )
    if missing:
        tell(f"{path} has nothing for {counted(missing, 'citation')}, which count as missed.")
    if outside.unknown:
        tell(f"{path} names {counted(len(outside.unknown), 'heading')} that the vocabulary lacks.")
    for name in wanted or outside.systems:
        yield name or path.name, outside.predictions(ids, name)
