"""``meshline evaluate``."""

import json
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.cli.destination import destination
from pipeline.cli.inputs import Inputs, chosen_concepts, chosen_vocabulary
from pipeline.cli.messages import Meter, tell, tell_unreadable_text, tell_which_model
from pipeline.models import model_title, open_model
from tasks.base.arrays import Flags, SparseRows
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.base.errors import InputError, SettingsError
from tasks.base.predictions import Predictions
from tasks.ensemble.outside import Outside, read_outside
from tasks.mesh.concepts import Concept
from tasks.mesh.vocabulary import Vocabulary
from tasks.model.batching import in_batches
from tasks.model.choice import Cutoff
from tasks.model.model import Model
from tasks.model.workers import map_in_order
from tasks.record.scoring import RecordScores
from tasks.runtime.machine import usable_cores
from tasks.runtime.terminal import counted
from tasks.scoring.evaluate import evaluate
from tasks.scoring.gold import Gold
from tasks.scoring.table import format_scores

_GOLD_COLUMNS = ["id", "mesh", "indexing", *RECORD_PARTS]


class _Compared(NamedTuple):
    model: Model
    systems: dict[str, str]
    """Each system to score, by its name in the result."""


def run(options: Namespace) -> int:
    meter = Meter("Scored", options.output, quiet=options.quiet, streams=False)
    inputs = Inputs(options.files, meter, options.column)
    cutoff, compared = Cutoff(options.limit, options.threshold), _open_models(options)
    models = [one.model for one in compared]
    if options.unseen and not models:
        raise SettingsError("--unseen needs a model's training citations; give --model too.")
    from_models = models and not options.vocabulary
    vocabulary = (
        _joined_vocabulary(models) if from_models else chosen_vocabulary(options.vocabulary)
    )
    saved = {path: read_outside(path, vocabulary) for path in options.predictions}
    model_files = (path for model in models for path in model.folder.rglob("*"))
    read = [*inputs.sources, *saved, options.vocabulary, *model_files]

    with destination(options.output, filter(None, read)) as stream:
        selection = _Selection(models, options.unseen)
        tables = selection.tables(
            meter.counting(inputs.current(lambda: vocabulary, partial(_concepts, models, options)))
        )
        workers = options.workers or usable_cores()
        citations, systems, unreadable, records = _predict(compared, cutoff, tables, workers)
        selection.report(len(citations))
        tell_unreadable_text(unreadable)
        for path, outside in saved.items():
            wanted = None if models else options.system
            for name, predictions, parts in _saved_systems(path, outside, citations["id"], wanted):
                shown = f"{path}: {name}" if name in systems else name
                systems[shown] = cutoff.apply(predictions)
                if cutoff == Cutoff() and parts.num_columns:
                    records[shown].add(citations, parts)
        covered = {
            name: model.headings.take(model.member(system).covered)
            for model, own in compared
            for name, system in own.items()
            if system in model.partial_systems
        }
        result = evaluate(Gold.of(vocabulary, citations), systems, next(iter(systems)), covered)
        for name, scores in records.items():
            if measures := scores.measures():
                result["systems"][name]["record"] = measures
        if record := result["systems"][next(iter(systems))].get("record"):
            result["record"] = record
        result["without_headings"] = selection.counts["without_headings"]
        result["in_training"] = selection.counts["in_training"] if models else None
        result["unreadable"] = unreadable if models else None
        suffix = (options.output or Path()).suffix.lower()
        as_json = options.format == "json" if options.format else suffix == ".json"
        text = json.dumps(result, indent=1) + "\n" if as_json else format_scores(result)
        stream.write(text.encode())
    if models:
        tell_which_model(" and ".join(map(model_title, models)), options)
    return inputs.exit_status()


def _open_models(options: Namespace) -> list[_Compared]:
    paths = list(dict.fromkeys(options.model or ([] if options.predictions else [None])))
    compared = []
    for path in paths:
        model, prefix = open_model(path), f"{path}: " if len(paths) > 1 else ""
        systems = map(model.system, options.system or [None])
        compared.append(_Compared(model, {prefix + system: system for system in systems}))
    return compared


def _joined_vocabulary(models: Sequence[Model]) -> Vocabulary:
    """The newest, with the headings that only the others have."""
    newest, *others = sorted(models, key=lambda model: -(model.mesh_year or 0))
    joined = newest.vocabulary
    for other in (model.vocabulary for model in others):
        joined = joined.extended(dict(zip(other.headings.entries, other.names, strict=True)))
    return joined


def _concepts(models: Sequence[Model], options: Namespace) -> list[Concept]:
    """The supplementary concepts by which to read substances that are given by name."""
    if not models:
        return chosen_concepts(None, options.vocabulary)
    held = (model.record.trained.concepts for model in models if model.record)
    return [concept for one in held if one for concept in one.index.concepts()]


class _Selection:
    """Passes on the citations that can be scored, and says what became of the others."""

    def __init__(self, models: Sequence[Model], unseen_only: bool) -> None:
        self.counts: Counter[str] = Counter()
        self._models = models
        self._unseen_only = unseen_only
        self._model = "a model" if len(models) > 1 else "the model"

    def tables(self, citations: Iterable[Citation]) -> Iterator[pa.Table]:
        for _, table in in_batches(filter(self._has_headings, citations)):
            if self._models:
                seen = np.logical_or.reduce([model.training.seen(table) for model in self._models])
                self.counts["in_training"] += int(seen.sum())
                table = table.filter(~seen) if self._unseen_only else table
            if len(table):
                yield table
                self.counts["scored"] += len(table)
        if not self.counts["scored"]:
            raise InputError(
                f"{self._model.capitalize()} was trained on every one of these citations; give "
                "newer ones."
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
            tell(f"Left out {counted(seen, 'citation')} in {self._model}'s training set.")
        elif seen:
            tell(
                f"{self._model.capitalize()}'s training set had {seen:,} of these "
                f"{counted(scored, 'citation')}, so its scores are too high; --unseen leaves them "
                "out."
            )


def _predict(
    compared: list[_Compared], cutoff: Cutoff, tables: Iterable[pa.Table], workers: int
) -> tuple[pa.Table, dict[str, Predictions], int, defaultdict[str, RecordScores]]:
    """The gold without its text, the predictions, the unreadable's count and the parts' scores."""
    work = ((table.select(_GOLD_COLUMNS), table) for table in tables)
    records: defaultdict[str, RecordScores] = defaultdict(RecordScores)
    if not compared:
        return pa.concat_tables(gold for gold, _ in work), {}, 0, records
    golds, results = zip(
        *map_in_order(partial(_decide, compared, cutoff), work, workers), strict=True
    )
    made = {
        name: Predictions.stack(
            [Predictions(model.headings, *one.entries[name]) for one in results]
        )
        for model, systems in compared
        for name in systems
    }
    for one in results:
        for name, scores in one.records.items():
            records[name].merge(scores)
    return pa.concat_tables(golds), made, sum(one.unreadable for one in results), records


class _Decided(NamedTuple):
    """One batch's results, without the list of headings, which is larger than they are."""

    entries: dict[str, tuple[SparseRows, Flags]]
    records: dict[str, RecordScores]
    unreadable: int


def _decide(compared: list[_Compared], cutoff: Cutoff, citations: pa.Table) -> _Decided:
    entries, records, unreadable = {}, {}, np.zeros(len(citations), bool)
    for model, systems in compared:
        batch = model.batch(citations)
        has_parts = any(citations[part].null_count < len(citations) for part in model.record_parts)
        made = model.predict(batch, *systems.values(), *[model.default] * has_parts)
        unreadable |= batch.unreadable
        for name, system in systems.items():
            decided = cutoff.apply(made[system], batch.readable)
            entries[name] = decided.scores, decided.assigned
            if has_parts:
                complete = partial(model.complete, batch, decided, made[model.default])
                given = complete(model.headings.matrix(citations["mesh"]))
                records[name] = RecordScores()
                records[name].add(citations, complete().to_table(), given.to_table())
    return _Decided(entries, records, int(unreadable.sum()))


def _saved_systems(
    path: Path, outside: Outside, ids: pa.ChunkedArray, wanted: list[str] | None
) -> Iterator[tuple[str, Predictions, pa.Table]]:
    if repeats := len(ids) - ids.null_count - pc.count_distinct(ids).as_py():
        raise InputError(
            f"{path} is matched to the citations by id, but an earlier citation's id comes again "
            f"in {repeats:,} of them; give each its own, or if they are PMIDs add "
            "--column pmid=NAME."
        )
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
        yield name or path.name, outside.predictions(ids, name), outside.parts(ids, name)
