"""What each piece of evidence adds to the reranker, and what a missing field costs the model.

It reads a default run's checkpoints, and makes those that are missing. The first table is
cross-fitted within the validation split; the second scores the saved model on the test split.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.data import WORKDIR
from benchmarks.markdown import markdown_table
from pipeline.graph import Systems, plan_systems
from pipeline.settings import load_settings
from tasks.base.arrays import Array
from tasks.base.batch import FIELDS
from tasks.base.counts import Counts
from tasks.base.predictions import Predictions
from tasks.base.task import build
from tasks.members.loading import load_member
from tasks.members.reranker.context import STATISTICS
from tasks.members.reranker.corrections import Corrections
from tasks.members.reranker.examples import Examples
from tasks.members.reranker.member import decide
from tasks.members.reranker.ranker import Ranker, grow_first
from tasks.members.reranker.train import rank_by_fold
from tasks.members.task import MemberStages
from tasks.model.model import Model
from tasks.report import plots
from tasks.report.page import render_chart
from tasks.scoring.curves import calibration
from tasks.scoring.evaluate import evaluate
from tasks.scoring.gold import Gold
from tasks.text.dataset import BATCH_SIZE, Dataset

_TEXT = {
    "The heading's frequency and traits": STATISTICS,
    "Words of the heading's terms": ("coverage", "title_coverage"),
    "Journal": ("journal_",),
    "Stated ages": ("age_",),
}
_LINKS = {"Co-occurrence": ("cooccurrence",), "The MeSH tree": ("ancestors", "parents")}
# The trees' seed alone moves the scores as much as most kinds of evidence do.
_SEEDS = 5


def ablation(systems: Systems) -> str:
    data, system = systems.sources.open(), systems["reranker"]
    build(system.member)
    whole = load_member(system.member.member_folder, data.headings)
    settings = systems.settings.reranker.model_copy(
        update={"title_only_share": 0, "no_journal_share": 0}
    )
    trained = MemberStages.of(systems.sources, systems.each(whole.needs)).open()
    examples = Examples.of(trained, whole.needs, settings, systems.settings.seed)
    folds, features = (
        np.arange(len(examples.validation_rows)) % 2,
        data.features("validation").take(examples.validation_rows),
    )
    gold = data.gold("validation").take(examples.validation_rows)

    def without(
        seed: int, starts: tuple[str, ...] = (), links: tuple[str, ...] = (), corrected: bool = True
    ) -> tuple[float, float]:
        kept = {
            name: values
            for name, values in examples.evidence.items()
            if not name.startswith(starts)
        }
        cut = {
            name: (rows := getattr(whole.relations, name)).where(rows.values < 0) for name in links
        }
        relations = replace(whole.relations, **cut)
        fewer = replace(examples, evidence=kept, relations=relations)
        first, halves = grow_first([fewer], seed), (fewer.only(folds != fold) for fold in range(2))
        rankers = [Ranker.fit(first, [half], settings, seed) for half in halves]
        probabilities = rank_by_fold(
            rankers, folds, examples.candidates, kept, relations, data.headings
        )
        scores = probabilities.scores
        if corrected:
            corrections = Corrections.of(features, scores, gold)
            scores = corrections.cross_fitted(features, 2)
        decisions = decide(data.headings, scores, whole.thresholds).decisions
        counts = Counts.by_heading(decisions, gold)
        return float(counts.pooled.f), float(counts.macro_f)

    variants = {"Nothing": partial(without)}
    variants |= {f"`{name}`": partial(without, starts=(f"{name}.",)) for name in whole.needs}
    variants |= {name: partial(without, starts=starts) for name, starts in _TEXT.items()}
    variants |= {name: partial(without, links=links) for name, links in _LINKS.items()}
    variants["Corrections"] = partial(without, corrected=False)
    seeds = range(systems.settings.seed, systems.settings.seed + _SEEDS)
    scores = {name: np.array([one(seed) for seed in seeds]) for name, one in variants.items()}
    full = scores.pop("Nothing")
    table = [["Nothing", *(f"{mean:.3f}" for mean in full.mean(axis=0))]]
    table += [[name, *map(_mean_and_error, (own - full).T)] for name, own in scores.items()]
    return markdown_table(["Left out", "Micro-F", "Macro-F"], table)


def _mean_and_error(changes: Array) -> str:
    return f"{changes.mean():+.4f} ± {changes.std(ddof=1) / len(changes) ** 0.5:.4f}"


def robustness(model: Model, data: Dataset, plot: Path | None) -> str:
    citations = data.citations("test", *FIELDS, "mesh")

    def predicted(**fields: str | None) -> Predictions:
        table = citations
        for name, value in fields.items():
            column = pa.array([value] * len(table), table[name].type)
            table = table.set_column(table.column_names.index(name), name, column)
        starts = np.arange(0, len(table), BATCH_SIZE)
        batches = (model.batch(table.slice(start, BATCH_SIZE)) for start in starts)
        return Predictions.stack([model.predict(batch)[model.default] for batch in batches])

    made = {
        "Everything": predicted(),
        "No year": predicted(year=None),
        "No journal": predicted(journal=None),
        "An unknown journal": predicted(journal="Annals of Nowhere"),
        "No abstract": predicted(abstract=""),
        "Only the title": predicted(abstract="", journal=None, year=None),
    }
    gold = Gold.of(data.vocabulary, citations)
    if plot:
        lines = {name: calibration(gold, made[name]) for name in ("Everything", "Only the title")}
        plot.write_text(
            render_chart(plots.calibration(lines, model.default, True)), encoding="utf-8"
        )
    rows = []
    for name, scores in evaluate(gold, made, "Everything")["systems"].items():
        against = scores.get("against_reference", {}).get("micro_f")
        change = f"{against['difference']:+.4f} ({against['p']:.3f})" if against else ""
        rows.append([name, f"{scores['micro_f']:.3f}", change, f"{scores['macro_f']:.3f}"])
    return markdown_table(["Given", "Micro-F", "Change (p)", "Macro-F"], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus in place of the sample")
    parser.add_argument("--run", type=Path, default=WORKDIR, help="the run's work folder")
    parser.add_argument("--config", default="default", help="the run's profile or file")
    parser.add_argument("--plot", type=Path, help="write the calibration plot to this SVG file")
    options = parser.parse_args(argv)
    settings = load_settings(options.config)
    corpus = options.corpus and str(Path(options.corpus).absolute())
    systems = plan_systems(settings, corpus, None, options.run.absolute())
    print(ablation(systems), end="\n\n")
    print(robustness(Model.open(options.run), systems.sources.open(), options.plot))


if __name__ == "__main__":
    main()
