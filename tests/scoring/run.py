"""A small run with every kind of system that scoring and the report must handle."""

import json
import random
from functools import cache
from typing import NamedTuple

from tasks.base.task import setting, upstream
from tasks.ensemble.settings import OutsideMember, SelectionSettings
from tasks.ensemble.task import plan_outside
from tasks.ensemble.vote import Vote
from tasks.io.files import write_json
from tasks.members.task import MemberStage, plan_system
from tasks.papers.task import plan_papers
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.task import plan_scores
from tasks.text.settings import FeatureSettings, FocusSettings, HeadingGroup
from tasks.text.task import plan_sources
from tests.invented import DESCRIPTORS
from tests.stages import build, plan

SCORING = ScoringSettings(resamples=100)
FOCUS = FocusSettings(
    groups=(
        HeadingGroup(name="Common", headings=tuple(one.name for one in DESCRIPTORS[:3])),
        HeadingGroup(name="Rare", headings=(DESCRIPTORS[5].ui, DESCRIPTORS[39].name, "Absent")),
    ),
    most_frequent=4,
    min_positives=50,
)


class StandInNetwork(MemberStage):
    """Repeats the SVM's decisions for two headings, and records what a network would."""

    sources = upstream()
    trigram = setting()

    label = "stand-in"

    def build(self, folder):
        headings, first = self.sources.open().headings, DESCRIPTORS[0]
        covered = headings.lookup([one.ui for one in DESCRIPTORS[:2]])
        Vote(headings, covered, ("svm",), 1).save(folder / self.MEMBER)
        network = {"ui": first.ui, "name": first.name, "network": "pre-1"}
        facts = {
            "train_examples": 1800,
            "curves": [{**network, "best_epoch": 2, "validation_f": [0.2, 0.7, 0.6]}],
            "trigrams": [{**network, "filters": [[self.trigram]]}],
        }
        write_json(folder / self.FACTS, facts)


class Run(NamedTuple):
    systems: dict
    scores: object
    papers: object


def _write_expert(data, path):
    """Another indexer, always right about one heading and careless about the others."""
    draw, lines = random.Random(0), []
    for split in ("validation", "test"):
        for row in data.citations(split, "id", "mesh").to_pylist():
            ids = [ui for ui in row["mesh"] if ui == DESCRIPTORS[2].ui or draw.random() < 0.2]
            lines.append(json.dumps({"id": row["id"], "headings": [*ids, "D999999"]}))
    path.write_text("\n".join(lines[:-1]))
    return path


def metalabeler_on(corpus):
    sources = plan_sources(corpus, FeatureSettings())
    return plan("metalabeler", sources, needs=[plan("svm", sources)])


@cache
def built_run(sources):
    """The outside member takes LLDA's name, so that the paper's five combinations all form."""
    selection = SelectionSettings()
    svm, tuned = plan("svm", sources), plan("svm-tuned", sources)
    path = _write_expert(sources.open(), sources.corpus.checkpoint.workdir / "expert.jsonl")
    expert = plan_outside(OutsideMember(name="llda", path=path), sources)
    members = (plan("metalabeler", sources, needs=[svm]), tuned, svm, expert)
    stand_in = StandInNetwork(
        system="cnn-pre", sources=sources, trigram="<b>three</b> strong words"
    )
    network = plan_system(stand_in, sources, (svm,))
    systems = (
        *members,
        network,
        plan("vote2", sources, needs=(tuned, expert, network)),
        plan("mule", sources, selection, members),
        plan("improve-f", sources, selection, (network, svm), "alone"),
        plan("mule", sources, selection, (expert,), "theirs"),
    )
    scores = plan_scores(sources, systems, "mule", SCORING)
    papers = plan_papers(sources, systems, scores, FOCUS, selection, SCORING)
    build(scores, papers)
    return Run({system.name: system for system in systems}, scores, papers)
