"""Named arrays and lists of ids in one compressed file."""

from pathlib import Path

import numpy as np

from tasks.base.arrays import Array
from tasks.base.lexicon import Lexicon


def save_compressed(path: Path, **parts: Array | Lexicon) -> None:
    """Writes an ``.npz`` file, in which a lexicon is the bytes of its lines."""
    arrays = {
        name: np.frombuffer("\n".join([*part.entries, ""]).encode(), np.uint8)
        if isinstance(part, Lexicon)
        else part
        for name, part in parts.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_compressed(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)


def lines_of(stored: Array) -> list[str]:
    """The entries of a lexicon that ``save_compressed`` stored."""
    return stored.tobytes().decode().split("\n")[:-1]
