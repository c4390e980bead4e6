"""The layout of a model folder, and the checksums that show it whole."""

import json
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xxhash

from tasks.base.errors import ModelError
from tasks.io.arrays import SAME_AS
from tasks.io.files import file_digest, files_under, read_json, write_json

FORMAT_VERSION = 3

MANIFEST = "model.json"
SCORES = "scores.json"
SETTINGS = "settings.json"
VOCABULARY = "vocabulary.parquet"
VECTORISER = "vectoriser"
SYSTEMS = "systems"
TRAINING = "training"
RECORD = "record"
TAUGHT = "taught"
"""The system that ``learn`` adds."""
TAUGHT_CITATIONS = "taught.parquet"


def seal(folder: Path, facts: Mapping[str, object], scores: Mapping[str, object]) -> None:
    """List the folder's files in its manifest. The scores stay apart, as test data made them."""
    files = {
        name: {"bytes": path.stat().st_size, "xxh128": file_digest(path)}
        for name, path in files_under(folder).items()
        if name not in (MANIFEST, SCORES)
    }
    manifest = {"format": FORMAT_VERSION, **facts, "files": files}
    for name, content in ((MANIFEST, manifest), (SCORES, scores)):
        write_json(folder / name, {**content, "checksum": _checksum(content)})


def _checksum(content: Mapping[str, object]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(content, sort_keys=True).encode())


class ModelFolder:
    """Checks every file's size on opening, and a part's bytes when it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path = _find(path)
        self.manifest = self._read_sealed(MANIFEST)
        self.scores = self._read_sealed(SCORES)
        for name, listed in self.manifest["files"].items():
            if not (self.path / name).is_file():
                raise self.damaged(f"{name} is missing")
            if (size := (self.path / name).stat().st_size) != listed["bytes"]:
                raise self.damaged(f"{name} has {size:,} bytes, not {listed['bytes']:,}")

    def verified(self, part: str) -> Path:
        """The path of a file or folder of the model, once its bytes are found unchanged."""
        for name in self.manifest["files"]:
            if f"{name}/".startswith(f"{part}/"):
                self._verify(name)
                if name.endswith(SAME_AS):
                    original = (self.path / name).read_text(encoding="utf-8")
                    self._verify(posixpath.normpath(posixpath.join(name, "..", original)))
        return self.path / part

    def _verify(self, name: str) -> None:
        if name not in self.manifest["files"]:
            raise self.damaged(f"{name} is not one of its files")
        try:
            digest = file_digest(self.path / name)
        except OSError as error:
            raise self.damaged(f"{name} cannot be read ({error.strerror})") from None
        if digest != self.manifest["files"][name]["xxh128"]:
            raise self.damaged(f"{name} has changed since it was saved")

    def _read_sealed(self, name: str) -> dict[str, Any]:
        try:
            content = read_json(self.path / name)
        except OSError as error:
            raise self.damaged(f"{name} cannot be read ({error.strerror})") from None
        except ValueError:
            content = None
        if not isinstance(content, dict):
            raise self.damaged(f"{name} is not a JSON object")
        # A later format may seal itself another way, so its number is read first.
        version = content.get("format")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ModelError(
                f"The model {self.path} is from a newer release: it has format {version} and this "
                f"release reads up to {FORMAT_VERSION}; upgrade meshline."
            )
        if content.pop("checksum", None) != _checksum(content):
            raise self.damaged(f"{name} has changed since it was saved")
        return content

    def damaged(self, what: str) -> ModelError:
        return ModelError(f"The model {self.path} is damaged: {what}; copy or train it again.")


def _find(path: Path) -> Path:
    """Links are resolved, so a run that moves ``latest`` does not swap a model that is in use."""
    for candidate in (path, path / "model", path / "latest" / "model"):
        if (candidate / MANIFEST).exists() or (candidate / SYSTEMS).is_dir():
            return candidate.resolve()
    problem = "holds no model" if path.exists() else "does not exist"
    raise ModelError(
        f"{path} {problem}; name a model folder or the work folder of a finished run, or train a "
        "model with `luigi --module pipeline FullRun`."
    )
