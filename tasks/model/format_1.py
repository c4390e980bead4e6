"""Migrates a member of model format 1 to format 2 as it is opened. The folder is not changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.compute as pc

from tasks.base.arrays import Array
from tasks.base.lexicon import Lexicon
from tasks.io.arrays import load_array, save_mapped
from tasks.io.files import files_under, read_json, write_json
from tasks.members.member import HEADINGS, MEMBER
from tasks.members.registry import OWN_PACKAGE
from tasks.mesh.vocabulary import Vocabulary

_KINDS = {"stumps": "ada", "cnn": "cnn-rand", "selection": "mule", "vote": "vote2"}
_RERANKER_PATHS = {
    "background": "context",
    "traits.npy": "statistics.npy",
    "sieve": "first",
    "scales": "second",
    "companions": "cooccurrence",
    "gold": "past",
}
_RERANKER_EVIDENCE = {
    "companions": "cooccurrence",
    "best_companion": "best_cooccurrence",
    "usual_company": "implied",
    "usual_company_share": "implied_share",
}


@contextmanager
def migrated(folder: Path, vocabulary: Vocabulary) -> Iterator[Path]:
    """A temporary folder in format 2, of links to the member's files but for those that differ."""
    stored = read_json(folder / MEMBER)
    renamed = _RERANKER_PATHS if stored["kind"] == "reranker" else {}
    with TemporaryDirectory(prefix="meshline-") as temporary:
        new = Path(temporary)
        for name, path in files_under(folder).items():
            link = new.joinpath(*(renamed.get(part, part) for part in PurePosixPath(name).parts))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
        kind = _KINDS.get(stored["kind"], stored["kind"])
        write_json(_unlinked(new / MEMBER), stored | {"kind": kind, "package": OWN_PACKAGE})
        # Its columns were places in the model's vocabulary.
        vocabulary.headings.save(_unlinked(new / HEADINGS))
        if renamed:
            _migrate_trees(new, vocabulary)
        yield new


def _unlinked(path: Path) -> Path:
    """Writing through a link would change the user's model."""
    path.unlink(missing_ok=True)
    return path


def _migrate_trees(folder: Path, vocabulary: Vocabulary) -> None:
    """A heading's branch was its place among the sorted branches, and becomes its code."""
    from tasks.members.reranker.context import STATISTICS, branch_code

    first_trees = pc.list_flatten(pc.list_slice(vocabulary.table["trees"], 0, 1))
    branches = sorted(pc.utf8_slice_codeunits(first_trees, 0, 3).unique().to_pylist())
    codes = np.array([-2, -1, *map(branch_code, branches)], np.float32)

    def coded(places: Array) -> Array:
        """A value exceeds a limit between two places exactly when it exceeds the lower one."""
        return np.asarray(codes[np.floor(places).clip(-2, len(branches) - 1).astype(int) + 2])

    statistics, row = load_array(folder / "context", "statistics"), STATISTICS.index("branch")
    statistics[row] = coded(statistics[row])
    _unlinked(folder / "context" / "statistics.npy")
    save_mapped(folder / "context", statistics=statistics)
    for trees in (folder / "first", folder / "second"):
        names = Lexicon.load(trees / "evidence.txt").entries
        limits, on_branch = (
            load_array(trees, "limits"),
            load_array(trees, "tested") == names.index("branch"),
        )
        limits[on_branch] = coded(limits[on_branch])
        _unlinked(trees / "limits.npy")
        save_mapped(trees, limits=limits)
        renamed = Lexicon(_RERANKER_EVIDENCE.get(name, name) for name in names)
        renamed.save(_unlinked(trees / "evidence.txt"))
