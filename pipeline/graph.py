"""The whole graph: which stage feeds which."""

from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from pipeline.results import Results
from pipeline.settings import Settings
from tasks.base.task import Stage
from tasks.corpus.task import HoldOut, concept_source, plan_corpus, plan_refit
from tasks.ensemble.task import plan_outside
from tasks.members.registry import declarations
from tasks.members.task import MemberStages, RefitMember, Request, System, plan_member, plan_system
from tasks.model.task import SaveModel, plan_model
from tasks.papers.task import plan_drift_studies, plan_papers
from tasks.record.task import FitRecord, IndexConcepts, PartStages, RecordStage, RefitRecord
from tasks.report.task import plan_drift_page, plan_report
from tasks.scoring.task import plan_scores
from tasks.text.focus import slots_of
from tasks.text.task import TrainWord2Vec, plan_sources


class Systems:
    """Plans each system on one corpus, once, with whatever it builds on."""

    _holds_out = True
    """Whether a reranker is fitted on this corpus, and so may hold citations out of it."""

    def __init__(self, settings: Settings, corpus: Stage, concepts: Stage | None = None) -> None:
        self.settings = settings if concepts else settings.without_concepts()
        self.concepts = concepts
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
        request, fewer = self.request(name), self._fewer_for(name)
        if fewer is None:
            return plan_member(request)
        return plan_system(fewer[name].member, self.sources, request.needs, request.shards)

    def _fewer_for(self, name: str) -> "Systems | None":
        """For a member that trains once: the systems that lack the reranker's citations, if any."""
        s, declared = self.settings, declarations()[name]
        if not (
            self._holds_out and declared.trains_once and declared.trains_once(self._table(name))
        ):
            return None
        for user in s.with_needs(s.systems):
            share, most = user.held_out(self._table(user.name)) if user.held_out else (0, 0)
            if share and declared in s.with_needs(user.needs_in(s)):
                return self._fewer(share, most)
        return None

    def _table(self, name: str) -> Any:
        section = declarations()[name].section
        return attrgetter(section)(self.settings) if section else None

    def request(self, name: str) -> Request:
        """The system's declaration, with its settings and the planned systems that it needs."""
        s, declared = self.settings, declarations()[name]
        table, needs = self._table(name), declared.needs_in(s)
        share, most = declared.held_out(table) if declared.held_out else (0, 0)
        return Request(
            name,
            declared,
            self.sources,
            table,
            self.each(needs),
            (self._held_out(needs, share, most),) if share else (),
            self.word2vec,
            slots_of(s.focus),
            s.seed,
            s.device,
            s.shards,
            self.concepts,
        )

    def _held_out(self, names: tuple[str, ...], share: float, most: int) -> MemberStages:
        fewer = self._fewer(share, most)
        return MemberStages.of(fewer.sources, fewer.each(names))

    def _fewer(self, share: float, most: int) -> "Systems":
        """The same members without part of the training split, which they can then predict."""
        fewer = Systems(
            self.settings,
            HoldOut(corpus=self.sources.corpus, share=share, most=most),
            self.concepts,
        )
        # Word vectors know no headings, so they need not be trained again.
        fewer.word2vec, fewer._holds_out = self.word2vec, False
        return fewer

    def with_outside(self) -> tuple[System, ...]:
        """The outside members, and a copy of each ensemble that they join. None is ever saved."""
        outside = tuple(plan_outside(given, self.sources) for given in self.settings.outside)
        ensembles = self.settings.declared(lambda one: one.is_ensemble) if outside else ()
        joined = (
            request._replace(name=f"{request.name}-outside", needs=request.needs + outside)
            for request in map(self.request, ensembles)
        )
        return outside + tuple(map(plan_member, joined))

    @property
    def concept_members(self) -> tuple[System, ...]:
        """The system that names supplementary concepts for the record, if the run has it."""
        return self.each(self.settings.having(["concepts"])) if self.settings.record else ()

    @cached_property
    def record(self) -> RecordStage | None:
        s = self.settings
        trained = PartStages.of(MemberStages.of(self.sources, self.concept_members), s.seed)
        return self._plan_record(trained) if s.record else None

    def _plan_record(self, trained: PartStages) -> RecordStage | None:
        validation = self[self.settings.default_system].validation
        return FitRecord(trained=trained, validation=validation, seed=self.settings.seed)

    def model(self, scores: Stage | None) -> SaveModel:
        s = self.settings
        saved = self.each(s.having((s.default_system, *s.saved))) + self.concept_members
        refitted = isinstance(self, RefittedSystems)
        return plan_model(
            self.sources, saved, s.default_system, s.portable(), scores, refitted, self.record
        )


class RefittedSystems(Systems):
    """Members learn again from newer citations. What was fitted on validation data is kept."""

    _holds_out = False

    def __init__(self, scored: Systems) -> None:
        settings = scored.settings
        super().__init__(
            settings, plan_refit(scored.sources.corpus, settings.corpus.max_train), scored.concepts
        )
        self._scored = scored

    def _plan(self, name: str) -> System:
        declared = declarations()[name]
        if not declared.learns_from_validation:
            return super()._plan(name)
        member = RefitMember(system=name, sources=self.sources, fitted=self._scored[name].member)
        return plan_system(member, self.sources, self.each(declared.needs_in(self.settings)))

    def _plan_record(self, trained: PartStages) -> RecordStage | None:
        fitted = self._scored.record
        return fitted and RefitRecord(trained=trained, fitted=fitted, inputs=fitted.trained)


def plan_systems(
    settings: Settings, corpus: str | None, vocabulary: Path | None, workdir: Path
) -> Systems:
    inputs = corpus, vocabulary, settings.corpus, workdir
    splits, concepts = plan_corpus(*inputs), None
    if settings.declared(lambda one: "concepts" in one.uses) and (file := concept_source(*inputs)):
        concepts = IndexConcepts(workdir=workdir, file=file, digest=file.digest)
    return Systems(settings, splits, concepts)


def plan_run(
    settings: Settings,
    corpus: str | None,
    vocabulary: Path | None,
    workdir: Path,
    profile: str = "",
) -> Stage:
    """``profile`` is what the report calls the settings."""
    systems = plan_systems(settings, corpus, vocabulary, workdir)
    sources, settings = systems.sources, systems.settings
    scored = systems.each(settings.having(settings.systems)) + systems.with_outside()
    scores = plan_scores(sources, scored, settings.default_system, settings.scoring, systems.record)
    models = {"model": systems.model(scores)}
    if settings.refit:
        models["model-refitted"] = RefittedSystems(systems).model(None)
    papers = None
    if settings.paper_tables:
        papers = plan_papers(
            sources, scored, scores, settings.focus, settings.selection, settings.scoring
        )
    report = plan_report(scores, papers, tuple(models.values()), profile=profile)
    documents = (scores, report, papers) if papers else (scores, report)
    return Results(documents=documents, models=tuple(models.values()), names=tuple(models))


def plan_drift(
    settings: Settings, corpus: str | None, vocabulary: Path | None, workdir: Path
) -> Stage:
    # The studies score citations of every split, so all need their abstracts.
    pooled = settings.corpus.model_copy(update={"max_titles": 0})
    s, splits = settings, plan_corpus(corpus, vocabulary, pooled, workdir)
    studies = plan_drift_studies(
        splits, lambda cut: Systems(s, cut)["metalabeler"], s.drift, s.scoring
    )
    return plan_drift_page(studies)
