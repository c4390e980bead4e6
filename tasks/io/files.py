"""Small file operations that checkpoints and models share."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import xxhash


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def files_under(folder: Path) -> dict[str, Path]:
    """Every file below the folder, by its relative POSIX path, in sorted order."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}


def link_file(source: Path | str, target: Path | str) -> None:
    """Share the file's bytes, or copy them where the file system has no hard links."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def link_tree(source: Path, target: Path) -> None:
    shutil.copytree(source, target, copy_function=link_file, dirs_exist_ok=True)
