"""``meshline clean``."""

import shutil
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pipeline.cli.workdir import label_of, require_workdir
from pipeline.pool.records import Run, read_runs
from tasks.base.checkpoint import Checkpoint
from tasks.runtime.terminal import counted


def run(options: Namespace) -> int:
    workdir = require_workdir(options.workdir)
    # Listed before the records are read: a run that starts in between records itself first.
    names = {path.name for part in ("checkpoints", "partial") for path in workdir.glob(f"{part}/*")}
    in_use = _in_use(workdir)
    unused = [Checkpoint(workdir, name) for name in sorted(names - in_use) if label_of(name)]
    unused = [checkpoint for checkpoint in unused if not checkpoint.is_claimed()]
    freed = _bytes_freed(folder for one in unused for folder in (one.folder, one.scratch))
    if options.dry_run:
        print("".join(f"{checkpoint.name}\n" for checkpoint in unused), end="")
    else:
        unused = _remove(workdir, unused)
    verb = "Would remove" if options.dry_run else "Removed"
    summary = f"{verb} {counted(len(unused), 'checkpoint')}, {_size(freed)}."
    print(summary if unused else "Nothing to remove.")
    return 0


def _remove(workdir: Path, unused: list[Checkpoint]) -> list[Checkpoint]:
    removed, known, in_use = [], None, set[str]()
    for checkpoint in unused:
        # Removal can take minutes, in which a run may start that reuses an old checkpoint.
        if (changed := _last_change(workdir)) != known:
            known, in_use = changed, _in_use(workdir)
        if checkpoint.name not in in_use:
            checkpoint.discard()
            shutil.rmtree(checkpoint.scratch, ignore_errors=True)
            removed.append(checkpoint)
    in_use = _in_use(workdir)
    for run in read_runs(workdir):
        if run.result not in in_use:
            run.delete()
    return removed


def _last_change(workdir: Path) -> int:
    return max((path.stat().st_mtime_ns for path in workdir.glob("records")), default=0)


def _in_use(workdir: Path) -> set[str]:
    """The checkpoints of the kept runs, and all that lies behind any link in the folder."""
    in_use = {name for run in _kept(read_runs(workdir)) for name in run.checkpoints}
    linked = (path.resolve() for path in workdir.iterdir() if path.is_symlink())
    waiting = [part for target in linked for part in target.parts if label_of(part)]
    visited = set()
    while waiting:
        if (name := waiting.pop()) not in visited:
            visited.add(name)
            with suppress(OSError, ValueError, KeyError):
                waiting += Checkpoint(workdir, name).manifest()["inputs"]
    return in_use | visited


def _kept(runs: list[Run]) -> list[Run]:
    """The linked and running runs, and each goal's newest, which may need to resume."""
    newest = {run.goal: run for run in reversed(runs)}.values()
    return [run for run in runs if run in newest or run.is_linked() or run.state() == "running"]


def _bytes_freed(folders: Iterable[Path]) -> int:
    """The size of the folders' files, less those that are also hard-linked elsewhere."""
    files = Counter(
        (status.st_ino, status.st_nlink, status.st_size)
        for folder in folders
        for status in (path.stat() for path in folder.rglob("*") if path.is_file())
    )
    return sum(size for (_, links, size), found in files.items() if found == links)


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
