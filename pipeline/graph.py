"""The whole graph: which stage feeds which."""

from functools import cached_property
from pathlib import Path
from typing import get_args

from pipeline.results import Results
from pipeline.settings import Baseline, Network, Selection, Settings, Vote
from tasks.base.task import Stage
from tasks.corpus.task import HoldOut, plan_corpus, plan_refit
from tasks.ensemble.task import plan_outside, plan_selection, plan_vote
from tasks.members.baselines.task import plan_baseline
from tasks.members.cnn.task import plan_cnn
from tasks.members.cnn_multi.task import plan_cnn_multi
from tasks.members.linear.task import plan_metalabeler, plan_svm
from tasks.members.llda.task import plan_llda
from tasks.members.neighbours.task import plan_neighbours
from tasks.members.reranker.task import Panel, RefitReranker, plan_reranker
from tasks.members.task import System, plan_system
from tasks.members.terms.task import plan_terms
from tasks.model.task import SaveModel, plan_model
from tasks.papers.task import plan_drift_studies, plan_papers
from tasks.report.task import plan_drift_page, plan_report
from tasks.scoring.task import plan_scores
from tasks.text.task import TrainWord2Vec, plan_sources

_VOTERS = ("svm", *get_args(Baseline))


class Systems:
    """Plans each system on one corpus, once, with whatever it builds on."""

    def __init__(self, settings: Settings, corpus: Stage) -> None:
        self.settings = settings
        self.sources = plan_sources(corpus, settings.features)
        self._planned: dict[str, System] = {}

    def __getitem__(self, name: str) -> System:
        if name not in self._planned:
            self._planned[name] = self._plan(name)
        return self._planned[name]

    def each(self, names: tuple[str, ...]) -> tuple[System, ...]:
        return tuple(self[name] for name in names)

    @cached_property
    def word2vec(self) -> TrainWord2Vec:
        text, s = self.sources.text_only, self.settings
        return TrainWord2Vec(sources=text, settings=s.word2vec, seed=s.seed)

    def _plan(self, name: str) -> System:
        sources, s = self.sources, self.settings
        feeds_networks = any(system.startswith("cnn-features") for system in s.systems)
        if name in ("svm", "svm-tuned"):
            return plan_svm(sources, s.linear, tuned=name == "svm-tuned")
        if name == "metalabeler":
            return plan_metalabeler(sources, self["svm"], s.linear)
        if name == "llda":
            return plan_llda(sources, self["metalabeler"], s.llda, s.seed, s.shards)
        if name == "terms":
            return plan_terms(sources, s.terms, feeds_networks, s.shards)
        if name == "neighbours":
            return plan_neighbours(sources, s.neighbours, feeds_networks, s.shards)
        if name == "cnn-multi":
            return plan_cnn_multi(sources, self.word2vec, s.cnn_multi, s.seed, s.shards)
        if name == "reranker":
            names = s.having(s.reranker.members)
            return plan_reranker(
                sources, self.each(names), self._held_out(names), s.reranker, s.seed, s.shards
            )
        if name in get_args(Network):
            evidence = self.each(("terms", "neighbours"))
            return plan_cnn(name, sources, self.word2vec, s.focus, s.cnn, s.seed, evidence)
        if name in get_args(Baseline):
            return plan_baseline(name, sources, s.focus, s.baselines, s.seed)
        return self._combine(name, name, ())

    def _held_out(self, names: tuple[str, ...]) -> tuple[Panel, ...]:
        """The same members without part of the training split, which they can then predict."""
        share, most = self.settings.reranker.training_share, self.settings.reranker.max_citations
        if not share:
            return ()
        fewer = Systems(self.settings, HoldOut(corpus=self.sources.corpus, share=share, most=most))
        # Word vectors know no headings, so they need not be trained again.
        fewer.word2vec = self.word2vec
        return (Panel.of(fewer.sources, fewer.each(names)),)

    def _combine(self, name: str, method: str, others: tuple[System, ...]) -> System:
        if method in get_args(Vote):
            return plan_vote(name, self.sources, self.each(_VOTERS) + others, int(method[-1]))
        members = self.each(self.settings.competitors) + others
        return plan_selection(name, self.sources, members, self.settings.selection, method)

    def with_outside(self) -> tuple[System, ...]:
        """The outside members, and a copy of each ensemble that they join. None is ever saved."""
        outside = tuple(plan_outside(given, self.sources) for given in self.settings.outside)
        ensembles = self.settings.having((*get_args(Vote), *get_args(Selection))) if outside else ()
        return outside + tuple(
            self._combine(f"{name}-outside", name, outside) for name in ensembles
        )

    def model(self, scores: Stage | None) -> SaveModel:
        s = self.settings
        saved = self.each(s.having((s.default_system, *s.saved)))
        refitted = isinstance(self, RefittedSystems)
        return plan_model(self.sources, saved, s.default_system, s.portable(), scores, refitted)


class RefittedSystems(Systems):
    """Members learn again from newer citations. What was fitted on validation data is kept."""

    def __init__(self, scored: Systems) -> None:
        settings = scored.settings
        super().__init__(settings, plan_refit(scored.sources.corpus, settings.corpus.max_train))
        self._scored = scored

    def _plan(self, name: str) -> System:
        if name != "reranker" and name not in get_args(Selection):
            return super()._plan(name)
        kept = self._scored[name]
        inputs = self.each(tuple(given.system for given in kept.test.inputs))
        member = kept.member
        if name == "reranker":
            member = RefitReranker(sources=self.sources, fitted=member)
        return plan_system(name, member, self.sources, inputs)


def plan_run(
    settings: Settings, corpus: str | None, vocabulary: Path | None, workdir: Path
) -> Stage:
    systems = Systems(settings, plan_corpus(corpus, vocabulary, settings.corpus, workdir))
    sources = systems.sources
    scored = systems.each(settings.having(settings.systems)) + systems.with_outside()
    scores = plan_scores(sources, scored, settings.default_system, settings.scoring)
    models = {"model": systems.model(scores)}
    if settings.refit:
        models["model-refitted"] = RefittedSystems(systems).model(None)
    papers = None
    if settings.paper_tables:
        papers = plan_papers(
            sources, scored, scores, settings.focus, settings.selection, settings.scoring
        )
    report = plan_report(scores, papers, tuple(models.values()))
    documents = (scores, report, papers) if papers else (scores, report)
    return Results(documents=documents, models=tuple(models.values()), names=tuple(models))


def plan_drift(
    settings: Settings, corpus: str | None, vocabulary: Path | None, workdir: Path
) -> Stage:
    s, splits = settings, plan_corpus(corpus, vocabulary, settings.corpus, workdir)
    return plan_drift_page(plan_drift_studies(splits, s.features, s.linear, s.drift, s.scoring))
