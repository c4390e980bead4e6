import pytest

from pipeline.indexer import Indexer
from tasks.members.reranker.settings import RerankerSettings
from tasks.model.task import plan_model
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.task import plan_scores
from tests.model.make_stored import STORED
from tests.model.trained import SETTINGS_JSON, plan_systems, trained_model
from tests.pipeline.service.browser import Browser
from tests.pipeline.service.running import running
from tests.stages import build, plan


@pytest.fixture(scope="session")
def indexer(sources):
    """A scored model that gives probabilities and every kind of reason."""
    systems = plan_systems(sources)
    members = (systems["svm"], systems["terms"], plan("neighbours", sources))
    reranker = plan("reranker", sources, RerankerSettings(trees=60), members)
    scores = plan_scores(sources, (*members, reranker), "reranker", ScoringSettings())
    model = plan_model(sources, (reranker,), "reranker", SETTINGS_JSON, scores)
    return Indexer.load(build(model).model_folder)


@pytest.fixture(scope="session")
def plain_indexer(sources):
    """An unscored model that gives margins and has no neighbours."""
    return Indexer.load(trained_model(sources))


@pytest.fixture(scope="session")
def record_indexer():
    """A model that gives the whole record, and knows supplementary concepts."""
    return Indexer.load(STORED / "format-2")


@pytest.fixture(scope="session")
def record_client(record_indexer):
    with running(record_indexer) as connected:
        yield connected


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("downloads")) as started:
        yield started


@pytest.fixture
def checked_browser(browser):
    yield browser
    # Besides the service's refusals, the console would show script errors and blocked assets.
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


@pytest.fixture(scope="session")
def client(indexer):
    with running(indexer) as connected:
        yield connected


@pytest.fixture(scope="session")
def plain_client(plain_indexer):
    with running(plain_indexer) as connected:
        yield connected


@pytest.fixture(scope="session")
def strict_client(plain_indexer):
    """Of a service whose limits are small enough to pass cheaply."""
    limits = {"body_bytes": 10_000, "upload_bytes": 20_000, "unpacked_bytes": 100_000}
    with running(plain_indexer, **limits, batch_citations=3, file_citations=5) as connected:
        yield connected
