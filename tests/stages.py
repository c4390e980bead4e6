"""Runs stages in this process, without a scheduler."""

from operator import attrgetter

from pipeline.settings import Settings
from tasks.base import task
from tasks.base.task import Stage, setting
from tasks.members.loading import load_member
from tasks.members.registry import declarations
from tasks.members.task import Request, plan_member
from tasks.text.focus import slots_of
from tasks.text.settings import FocusSettings
from tests import invented


class InventedSplits(Stage):
    workdir = setting(fingerprinted=False)

    label = "invented"

    def build(self, folder):
        folder.rmdir()
        invented.write_splits(folder)


def build(*goals):
    task.build(*goals)
    return goals[0]


def plan(system, sources, settings=None, needs=(), name=None, focus=None, **request):
    """One declared system, with the default settings unless it is given its table."""
    declared = declarations()[system]
    if settings is None and declared.section:
        settings = attrgetter(declared.section)(Settings(systems=("svm", "mule")))
    slots = slots_of(focus or FocusSettings())
    given = Request(
        name or system, declared, sources, settings, tuple(needs), slots=slots, **request
    )
    return plan_member(given)


def trained(system, sources, settings=None, **request):
    """The member of that system, built and loaded."""
    stage = build(plan(system, sources, settings, **request).member)
    return load_member(stage.member_folder, sources.open().headings)
