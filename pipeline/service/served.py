"""The model that answers requests. Learning replaces it while the service runs."""

from datetime import UTC, datetime
from pathlib import Path

from pipeline.indexer import Indexer
from pipeline.service.batcher import Batcher
from pipeline.service.explain import explain
from pipeline.service.mesh_search import MeshSearch
from pipeline.service.schemas import EXAMPLE
from tasks.base.citation import Citation
from tasks.io.files import file_digest
from tasks.model.folder import MANIFEST


class Served:
    """``learn_into`` is the folder for the model once it has learned; None turns learning off."""

    def __init__(self, indexer: Indexer, learn_into: Path | None = None) -> None:
        self.learn_into = learn_into
        self.use(indexer)

    def use(self, indexer: Indexer) -> None:
        """Loads and compiles all that a request needs, so that the first is as fast as any."""
        model = indexer.model
        # From here on, the model's folder may be overwritten or removed.
        model.load_all()
        explain(indexer, Citation(**EXAMPLE))
        self.indexer, self.batcher, self.search = indexer, Batcher(indexer), MeshSearch(model)
        self.digest = file_digest(model.folder / MANIFEST)
        self.saved = datetime.fromtimestamp((model.folder / MANIFEST).stat().st_mtime, UTC)
