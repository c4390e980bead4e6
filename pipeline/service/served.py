"""The model that answers requests. Learning replaces it while the service runs."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from fastapi import HTTPException

from pipeline.indexer import Indexer
from pipeline.service.batcher import Batcher
from pipeline.service.explain import explain
from pipeline.service.learning import model_to_teach, teach
from pipeline.service.mesh_search import MeshSearch
from pipeline.service.schemas import EXAMPLE
from pipeline.suggestion import Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import InputError, MeshlineError
from tasks.io.files import file_digest
from tasks.model.folder import MANIFEST


class Served:
    """``learn_into`` is the folder for the model once it has learned; None turns learning off."""

    def __init__(self, indexer: Indexer, learn_into: Path | None = None) -> None:
        self.learn_into = learn_into and learn_into.expanduser().resolve()
        self._learning = Lock()
        self._use(model_to_teach(indexer, self.learn_into) if self.learn_into else indexer)

    def learn(self, citations: Iterable[Citation | Suggestion]) -> dict[str, Any]:
        """Saves and serves a model that has also learned these. Returns its history's new entry."""
        if not self.learn_into:
            raise HTTPException(403, "Learning is off; start meshline serve with --learn-into DIR.")
        with self._learning:
            try:
                self._use(teach(self.indexer, citations, self.learn_into))
            except InputError:
                raise
            except MeshlineError as error:
                # The cause names folders of this machine, which are not for clients.
                print(f"meshline: {error}", file=sys.stderr, flush=True)
                raise HTTPException(
                    500, "The service could not learn; the terminal in which it runs shows why."
                ) from None
            return self.indexer.model.history[-1]

    def _use(self, indexer: Indexer) -> None:
        """Loads and compiles all that a request needs, so that the first is as fast as any."""
        model = indexer.model
        # From here on, the model's folder may be overwritten or removed.
        model.load_all()
        explain(indexer, Citation(**EXAMPLE))
        self.indexer, self.batcher, self.search = indexer, Batcher(indexer), MeshSearch(model)
        self.digest = file_digest(model.folder / MANIFEST)
        self.saved = datetime.fromtimestamp((model.folder / MANIFEST).stat().st_mtime, UTC)
