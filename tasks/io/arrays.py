"""Arrays and lists of strings on disk, without pickles.

What a model keeps is compressed and read into memory. Training data is stored raw and mapped.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tasks.io.files import file_digest, files_under

PACKED_ARRAY, PACKED_TEXT = ".array.parquet", ".zst"
SAME_AS = ".same"
"""Added to a packed file's name, for a file that holds the relative path of an identical one."""

_LEAST_PACKED_BYTES = 4096


def save_mapped(folder: Path, **arrays: NDArray[Any]) -> None:
    """Each array as ``NAME.npy``."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def load_mapped(folder: Path, name: str) -> NDArray[Any]:
    # Copy-on-write keeps the array writable, so numba compiles one signature, not two.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c", allow_pickle=False))


def save_arrays(folder: Path, **arrays: NDArray[Any]) -> None:
    """Each array under its name, compressed without loss if it is large and holds numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        if array.nbytes < _LEAST_PACKED_BYTES or array.dtype.kind not in "biuf":
            save_mapped(folder, **{name: array})
        else:
            _pack(np.ascontiguousarray(array), folder / f"{name}{PACKED_ARRAY}")


def load_array(folder: Path, name: str) -> NDArray[Any]:
    """What ``save_arrays`` stored. It no longer depends on the file."""
    if packed := _find(folder / f"{name}{PACKED_ARRAY}"):
        return _unpack(packed)
    return np.asarray(np.load(folder / f"{name}.npy", allow_pickle=False), order="C")


def save_text(path: Path, text: str) -> None:
    """As UTF-8, compressed under a longer name if it is large."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if len(text) < _LEAST_PACKED_BYTES:
        path.write_bytes(text.encode())
    else:
        with pa.output_stream(f"{path}{PACKED_TEXT}", "zstd") as stream:
            stream.write(text.encode())


def load_text(path: Path) -> str:
    packed = _find(Path(f"{path}{PACKED_TEXT}"))
    with pa.input_stream(packed or path, "zstd" if packed else None) as stream:
        return str(stream.read(), "utf-8")


def store_once(folder: Path) -> None:
    """Replace each packed file that repeats an earlier one below the folder by a pointer to it."""
    originals: dict[str, Path] = {}
    for name, path in files_under(folder).items():
        if name.endswith((PACKED_ARRAY, f".txt{PACKED_TEXT}")):
            original = originals.setdefault(file_digest(path), path)
            if original != path:
                relative = Path(os.path.relpath(original, path.parent)).as_posix()
                Path(f"{path}{SAME_AS}").write_text(relative, encoding="utf-8")
                path.unlink()


def _find(packed: Path) -> Path | None:
    if (pointer := Path(f"{packed}{SAME_AS}")).exists():
        return pointer.parent / pointer.read_text(encoding="utf-8")
    return packed if packed.exists() else None


def _pack(array: NDArray[Any], path: Path) -> None:
    """Parquet groups the numbers' first bytes, then their second, so unused bits cost nothing."""
    padding = -array.nbytes % 4
    raw = array.reshape(-1).view(np.uint8)
    raw = np.append(raw, np.zeros(padding, np.uint8)) if padding else raw
    words: NDArray[Any] = raw.view(np.int64 if array.itemsize == 8 else np.int32)
    # Offsets and the columns of sparse rows mostly rise, by small steps.
    as_steps = array.dtype.kind == "i" and bool((words[1:] >= words[:-1]).mean() > 0.6)
    layout = {"dtype": array.dtype.str, "shape": array.shape, "steps": as_steps}
    stored = np.diff(words, prepend=words.dtype.type(0)) if as_steps else words
    pq.write_table(
        pa.table({"words": stored}, metadata={"array": json.dumps(layout)}),
        path,
        compression="zstd",
        compression_level=9,
        use_dictionary=False,
        column_encoding="BYTE_STREAM_SPLIT",
        write_statistics=False,
        max_rows_per_page=1 << 18,
    )


def _unpack(path: Path) -> NDArray[Any]:
    table = pq.ParquetFile(path).read(use_threads=False)
    layout = json.loads(table.schema.metadata[b"array"])
    words = np.concatenate([np.from_dlpack(chunk) for chunk in table["words"].chunks])
    if layout["steps"]:
        np.cumsum(words, out=words)
    return np.ndarray(layout["shape"], _numeric(layout["dtype"]), words)


def _numeric(name: str) -> np.dtype[Any]:
    if np.dtype(name).kind not in "biuf":
        raise ValueError(f"an array has the type {name}")
    return np.dtype(name)
