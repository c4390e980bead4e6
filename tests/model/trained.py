"""A small real model of the invented corpus, built once for all the tests that predict."""

from tasks.members.linear.settings import LinearSettings
from tasks.members.linear.task import plan_metalabeler, plan_svm
from tasks.members.terms.settings import TermsSettings
from tasks.members.terms.task import plan_terms
from tasks.model.task import plan_model
from tests.stages import build

SETTINGS_JSON = '{"seed": 7}'


def plan_systems(sources):
    linear = LinearSettings(shards=1, predict_shards=1)
    svm = plan_svm(sources, linear, tuned=False)
    systems = (svm, plan_metalabeler(sources, svm, linear), plan_terms(sources, TermsSettings()))
    return {system.name: system for system in systems}


def trained_model(sources, scores=None):
    """The folder of a model with ``metalabeler``, the ``svm`` that it needs, and ``terms``."""
    systems = plan_systems(sources)
    saved = (systems["metalabeler"], systems["terms"])
    return build(plan_model(sources, saved, "metalabeler", SETTINGS_JSON, scores)).model_folder
