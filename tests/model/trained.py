"""A small real model of the invented corpus, built once for all the tests that predict."""

from tasks.members.linear.settings import LinearSettings
from tasks.model.task import plan_model
from tests.stages import build, plan

SETTINGS_JSON = '{"seed": 7}'


def plan_systems(sources):
    linear = LinearSettings(shards=1, predict_shards=1)
    svm = plan("svm", sources, linear)
    systems = (svm, plan("metalabeler", sources, needs=[svm]), plan("terms", sources))
    return {system.name: system for system in systems}


def trained_model(sources, scores=None):
    """The folder of a model with ``metalabeler``, the ``svm`` that it needs, and ``terms``."""
    systems = plan_systems(sources)
    saved = (systems["metalabeler"], systems["terms"])
    return build(plan_model(sources, saved, "metalabeler", SETTINGS_JSON, scores)).model_folder
