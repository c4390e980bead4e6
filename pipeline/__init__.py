"""meshline: MeSH indexing of biomedical citations."""

import importlib
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.goals import Drift, FullRun, IndexFiles
    from pipeline.indexer import Indexer
    from pipeline.suggestion import Heading, Suggestion
    from tasks.base.citation import Citation

__all__ = ["Citation", "Drift", "FullRun", "Heading", "IndexFiles", "Indexer", "Suggestion"]

# Each name loads when it is first used, so that the meshline command starts at once.
_MODULES = {
    "Citation": "tasks.base.citation",
    **dict.fromkeys(("Drift", "FullRun", "IndexFiles"), "pipeline.goals"),
    "Indexer": "pipeline.indexer",
    **dict.fromkeys(("Heading", "Suggestion"), "pipeline.suggestion"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def _imported_by_luigis_command() -> bool:
    import traceback

    callers = (frame.f_globals.get("__name__") or "" for frame, _ in traceback.walk_stack(None))
    importer = next((name for name in callers if name != __name__ and "importlib" not in name), "")
    return importer == "luigi.cmdline_parser"


# `luigi --module pipeline` needs the goals defined. A user's own Luigi must not get them unasked.
if "luigi" in sys.modules and _imported_by_luigis_command():
    importlib.import_module("pipeline.goals")
    sys.excepthook = importlib.import_module("pipeline.pool.entry").explain_unknown_goal
