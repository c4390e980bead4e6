"""Recognises a work folder and its checkpoints, for ``status`` and ``clean``."""

import re
from pathlib import Path

from tasks.base.errors import InputError

_CHECKPOINT_NAME = re.compile(r"(.+)-[0-9a-f]{16}")


def require_workdir(path: Path) -> Path:
    """The absolute path, or an error if it is not a work folder."""
    # Other tools have folders named checkpoints too.
    if not (path / "records").is_dir() and not (path / "locks").is_dir():
        raise InputError(
            f"No run has been started in {path}; name a work folder with --workdir, or start one "
            "with `luigi --module pipeline FullRun`."
        )
    return path.absolute()


def label_of(checkpoint: str) -> str | None:
    """The stage's label, or None when this is not a checkpoint's name."""
    found = _CHECKPOINT_NAME.fullmatch(checkpoint)
    return found[1] if found else None
