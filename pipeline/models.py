"""Which model answers: the one that is named, the latest run's, or the starter in the package."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tasks.model.model import Model

STARTER = "starter"
STARTER_FOLDER = Path(__file__).resolve().parent / STARTER / "model"
DEFAULT_WORKDIR = Path("runs")

ModelName = str | os.PathLike[str] | None


def open_model(name: ModelName, workdir: Path = DEFAULT_WORKDIR) -> "Model":
    """``name`` is the string ``"starter"``, or a model folder, a ``latest`` or a work folder.

    None is the work folder's latest model, or the starter if it has none or only the sample's.
    """
    from tasks.model.model import Model

    if name is not None:
        return Model.open(STARTER_FOLDER if name == STARTER else name)
    # A link to a model that was removed is an error, so that no other answers in its place.
    if any(os.path.lexists(workdir / part) for part in ("latest", "model", "model.json")):
        latest = Model.open(workdir)
        if not _is_the_samples(latest):
            return latest
    return Model.open(STARTER_FOLDER)


def _is_the_samples(model: "Model") -> bool:
    from tasks.corpus.sample import LAST_YEAR, PMIDS

    return 0 < (model.last_year or 0) <= LAST_YEAR and model.training.has_only(PMIDS)


def is_starter(model: "Model") -> bool:
    return model.folder == STARTER_FOLDER


def model_title(model: "Model", *, parents: bool = True) -> str:
    """What messages call it. Without ``parents`` it does not tell where on this machine it lies."""
    if is_starter(model):
        return "the starter model"
    path, own = model.folder, 1
    for latest in (folder / "latest" for folder in model.folder.parents[2:3]):
        if latest.resolve() == model.folder.parent:
            path, own = latest / model.folder.name, 3
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    if not parents and len(path.parts) > own:
        path = Path("…", *path.parts[-own:])
    return f"the model in {path}"
