"""Writes a new model folder from an old one, on another vocabulary or with taught citations."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.errors import MeshlineError, SettingsError
from tasks.io.arrays import SAME_AS, store_once
from tasks.io.files import files_under
from tasks.mesh.change import VocabularyChange
from tasks.model.folder import (
    RECORD,
    SETTINGS,
    SYSTEMS,
    TAUGHT,
    TAUGHT_CITATIONS,
    TRAINING,
    VECTORISER,
    VOCABULARY,
    seal,
)
from tasks.model.model import Model

_ENOUGH_OF_A_YEAR = 100
"""So many taught citations of a year or later make it the model's last year."""
_PART_ORDER = ("major", "subheadings", "publication_types", "substances")


def check_output(model: Model, output: str | os.PathLike[str]) -> Path:
    """The folder to write, which must be new or empty, and outside the old model."""
    path = Path(output).expanduser().resolve()
    if path.is_relative_to(model.folder):
        raise SettingsError(
            f"{output} is within the old model, which stays as it is; name a new folder."
        )
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise SettingsError(f"{output} exists already; name a new folder, or remove that one.")
    return path


def derive(
    model: Model,
    output: Path,
    step: Mapping[str, Any],
    *,
    change: VocabularyChange | None,
    taught: pa.Table,
    added: pa.Table | None = None,
) -> Model:
    """``taught`` is all that the new model is taught, of which ``added`` has not been seen before.

    It has no test scores, since the old ones are not its own. ``step`` goes into its history.
    """
    with _drafting(output) as draft:
        facts = _write_untaught(model, draft, change)
        if added is None:
            _copy(model.files.verified(TRAINING), draft / TRAINING)
        else:
            model.training.write_with(added, draft / TRAINING)
        store_once(draft)
        if len(taught):
            from tasks.model.learning.teach import teach

            seal(draft, facts, {})
            member, estimate = teach(Model.open(draft), taught)
            member.write(draft / SYSTEMS / TAUGHT)
            pq.write_table(taught, draft / TAUGHT_CITATIONS, compression="zstd")
            facts, step = (
                _as_taught(facts, {*member.record.corrections}, taught),
                {**step, **estimate},
            )
        seal(draft, facts | {"history": [*model.history, step]}, {})
    return Model.open(output)


@contextmanager
def _drafting(output: Path) -> Iterator[Path]:
    """A folder that becomes ``output`` by one rename, or else is removed."""
    draft = output.with_name(f".meshline-{os.urandom(8).hex()}.part")
    try:
        draft.mkdir(parents=True)
        yield draft
        draft.rename(output)
    except OSError as error:
        raise MeshlineError(
            f"Cannot write {output}: {error.strerror or error}; choose another place."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_untaught(model: Model, draft: Path, change: VocabularyChange | None) -> dict[str, Any]:
    """Every part but ``TRAINING``. Gives the facts for its manifest."""
    facts = {"record_parts": (), "record_needs": (), **model.files.manifest, **model.untaught}
    for key in ("format", "files", "untaught"):
        facts.pop(key, None)
    if TAUGHT in facts["systems"]:
        raise SettingsError(f"The model has a system of its own named {TAUGHT!r}; rename that.")
    for part in (SETTINGS, VECTORISER, *[RECORD] * bool(facts["record_parts"])):
        _copy(model.files.verified(part), draft / part)
    for system in facts["systems"]:
        if change and (upgraded := model.member(system).upgraded(change)):
            upgraded.needs = model.member(system).needs
            upgraded.save(draft / SYSTEMS / system)
        else:
            with model.in_present_format(model.files.verified(f"{SYSTEMS}/{system}")) as folder:
                _copy(folder, draft / SYSTEMS / system)
    if not change:
        _copy(model.files.verified(VOCABULARY), draft / VOCABULARY)
        return facts
    change.vocabulary.save(draft / VOCABULARY)
    known, passed = change.headings.numbers, change.successors
    successors = {ui: passed.get(own or "", own) for ui, own in model.successors.items()} | {
        **passed
    }
    commonest = model.commonest_heading
    commonest = commonest if commonest in known else passed[commonest] or change.headings.entries[0]
    return facts | {
        "mesh_year": change.vocabulary.year,
        "training": facts["training"] | {"commonest_heading": commonest},
        "successors": {ui: own for ui, own in successors.items() if ui not in known},
    }


def _as_taught(facts: dict[str, Any], parts: set[str], taught: pa.Table) -> dict[str, Any]:
    is_partial = facts["default"] in facts["partial_systems"]
    years = sorted(taught["year"].drop_null().to_pylist())[-_ENOUGH_OF_A_YEAR::-1][:1]
    last_year = max(filter(None, [*years, facts["training"]["last_year"]]), default=None)
    changed = {
        "training": facts["training"] | {"last_year": last_year},
        "default": TAUGHT,
        "systems": [*facts["systems"], TAUGHT],
        "partial_systems": [*facts["partial_systems"], *[TAUGHT] * is_partial],
        "record_parts": [one for one in _PART_ORDER if one in (*facts["record_parts"], *parts)],
    }
    return facts | changed | {"untaught": {key: facts[key] for key in changed}}


def _copy(source: Path, target: Path) -> None:
    """A file or a folder. A pointer becomes a copy, since what it names may be replaced."""
    for name, path in (files_under(source) if source.is_dir() else {"": source}).items():
        if name.endswith(SAME_AS):
            path = path.parent / path.read_text(encoding="utf-8")
        (copy := target / name.removesuffix(SAME_AS)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
