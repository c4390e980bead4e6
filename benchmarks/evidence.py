"""What each piece of evidence adds to the reranker, and what a missing field costs the model.

It reads a default run's checkpoints, and makes those that are missing. The first table is
cross-fitted within the validation split; the second scores the saved model on the test split.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.data import WORKDIR, build, splits
from benchmarks.markdown import markdown_table
from pipeline.graph import Systems
from pipeline.settings import load_settings
from tasks.base.batch import FIELDS
from tasks.base.predictions import Predictions
from tasks.model.model import Model
from tasks.report import plots
from tasks.report.page import render_chart
from tasks.reranker.background import TRAITS
from tasks.reranker.corrections import Corrections
from tasks.reranker.lessons import Lessons
from tasks.reranker.member import Reranker, decide
from tasks.reranker.ranker import Ranker
from tasks.reranker.task import Panel
from tasks.reranker.train import rank_by_fold
from tasks.scoring.curves import calibration
from tasks.scoring.evaluate import evaluate
from tasks.scoring.gold import Gold
from tasks.text.dataset import BATCH_SIZE, Dataset

_TEXT = {
    "The heading's frequency and traits": TRAITS,
    "Words of the heading's terms": ("coverage", "title_coverage"),
    "Journal": ("journal_",),
    "Stated ages": ("age_",),
}
_LINKS = {"Co-occurrence": ("companions",), "The MeSH tree": ("ancestors", "parents")}


def ablation(systems: Systems) -> str:
    data, system, seed = systems.sources.open(), systems["reranker"], systems.settings.seed
    build(system.member)
    whole = Reranker.read(system.member.member_folder, data.headings)
    settings = systems.settings.reranker.model_copy(
        update={"title_only_share": 0, "no_journal_share": 0}
    )
    lessons = Lessons.of(
        *Panel.of(systems.sources, systems.each(whole.needs)).open(), settings, seed
    )
    folds, features = (
        np.arange(len(lessons.sources)) % 2,
        data.features("validation").take(lessons.sources),
    )
    gold = Gold.of(data.vocabulary, data.citations("validation", "mesh").take(lessons.sources))

    def without(
        starts: tuple[str, ...] = (), links: tuple[str, ...] = (), corrected: bool = True
    ) -> Predictions:
        kept = {
            name: values for name, values in lessons.evidence.items() if not name.startswith(starts)
        }
        cut = {
            name: (rows := getattr(whole.relations, name)).where(rows.values < 0) for name in links
        }
        relations = replace(whole.relations, **cut)
        fewer = replace(lessons, evidence=kept, relations=relations)
        rankers = [Ranker.fit([fewer.only(folds != fold)], settings, seed) for fold in range(2)]
        chances = rank_by_fold(rankers, folds, lessons.candidates, kept, relations, data.headings)
        scores = chances.scores
        if corrected:
            corrections = Corrections.of(data.headings, features, scores, gold.matrix)
            scores = corrections.cross_fitted(features, 2)
        return decide(data.headings, scores, whole.thresholds)

    made = {"Nothing": without()}
    made |= {f"`{name}`": without((f"{name}.",)) for name in whole.needs}
    made |= {name: without(starts) for name, starts in _TEXT.items()}
    made |= {name: without(links=links) for name, links in _LINKS.items()}
    made["Corrections"] = without(corrected=False)
    return _table("Left out", gold, made)


def _table(title: str, gold: Gold, made: dict[str, Predictions]) -> str:
    scored, rows = evaluate(gold, made, next(iter(made)))["systems"], []
    for name, scores in scored.items():
        against = scores.get("against_reference", {}).get("micro_f")
        change = f"{against['difference']:+.4f} ({against['p']:.3f})" if against else ""
        rows.append([name, f"{scores['micro_f']:.3f}", change, f"{scores['macro_f']:.3f}"])
    return markdown_table([title, "Micro-F", "Change (p)", "Macro-F"], rows)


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
    return _table("Given", gold, made)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus in place of the sample")
    parser.add_argument("--run", type=Path, default=WORKDIR, help="the run's work folder")
    parser.add_argument("--config", default="default", help="the run's profile or file")
    parser.add_argument("--plot", type=Path, help="write the calibration plot to this SVG file")
    options = parser.parse_args(argv)
    settings = load_settings(options.config)
    systems = Systems(settings, splits(options.corpus, settings.corpus, options.run))
    print(ablation(systems), end="\n\n")
    print(robustness(Model.open(options.run), systems.sources.open(), options.plot))


if __name__ == "__main__":
    main()
