"""The model folder in which the service keeps what it is taught."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from pipeline.indexer import Indexer
from pipeline.suggestion import Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import MeshlineError, SettingsError
from tasks.io.files import files_under, link_file
from tasks.model.derive import check_output
from tasks.model.folder import MANIFEST, SCORES, VECTORISER, ModelFolder
from tasks.model.model import Model


def model_to_teach(indexer: Indexer, folder: Path) -> Indexer:
    """``indexer`` if the folder is new or empty, or what was taught to it there before."""
    if (folder / MANIFEST).exists():
        earlier = Indexer.load(folder)
        if not earlier.model.untaught or _features(earlier.model) != _features(indexer.model):
            raise SettingsError(
                f"{folder} holds a model that did not come from teaching this one, and learning "
                "would replace it; give --learn-into a new folder."
            )
        indexer = earlier
    else:
        check_output(indexer.model, folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        TemporaryDirectory(dir=folder.parent).cleanup()
    except OSError as error:
        raise SettingsError(
            f"Cannot write {folder}: {error.strerror}; give --learn-into another place."
        ) from None
    return indexer


def teach(indexer: Indexer, citations: Iterable[Citation | Suggestion], folder: Path) -> Indexer:
    """Puts a model that has also learned these in the folder, in place of ``indexer``'s own."""
    earlier = ModelFolder(folder) if (folder / MANIFEST).exists() else None
    if earlier and earlier.manifest != indexer.model.files.manifest:
        raise MeshlineError(f"Another program has changed {folder}; restart the service.")
    if not earlier:
        return indexer.learn(citations, folder)
    drafts = Path(mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    try:
        indexer.learn(citations, drafts / "new")
        for name, path in files_under(folder).items():
            # The user's own files, such as notes, stay in the folder.
            if name not in (MANIFEST, SCORES) and name not in earlier.manifest["files"]:
                (drafts / "new" / name).parent.mkdir(parents=True, exist_ok=True)
                link_file(path, drafts / "new" / name)
        folder.rename(drafts / "old")
        (drafts / "new").rename(folder)
    finally:
        # Between the two renames, the drafts hold the only copies.
        if folder.exists():
            shutil.rmtree(drafts)
    return Indexer.load(folder)


def _features(model: Model) -> dict[str, object]:
    """The same for a trained model and for all that were taught or upgraded from it."""
    files = model.files.manifest["files"]
    return {name: listed for name, listed in files.items() if name.startswith(f"{VECTORISER}/")}
