"""Rewrites the two pages of settings from the schema: ``python -m docs.list_settings``."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel
from pydantic_core import PydanticUndefined, to_jsonable_python

from pipeline.settings import Settings, load_settings, section_in

COMMON = """
systems default_system saved record refit seed device shards paper_tables
corpus.max_train corpus.held_out_share corpus.test_size corpus.validation_size corpus.test_years
corpus.validation_years corpus.test_ids corpus.validation_ids corpus.train_ids corpus.journals
corpus.train_indexing corpus.test_indexing corpus.require_abstract corpus.concepts
corpus.nlm.enabled corpus.nlm.recent_citations corpus.nlm.url corpus.nlm.relist_after_hours
linear.shards reranker.leniency word2vec.reproducible
"""
"""The keys that people change, in the order shown. Any other is an advanced setting."""

_HEADER = "| Key | Default | Meaning |\n"
_RULE = "|---|---|---|\n"


class Key(NamedTuple):
    table: str
    """Its table's header in TOML, such as ``[corpus.nlm]``. Empty at the top level."""
    summary: str
    """What that table is for."""
    name: str
    default: str
    meaning: str

    @property
    def dotted(self) -> str:
        return f"{self.table.strip('[]')}.{self.name}".lstrip(".")

    def row(self, name: str) -> str:
        return f"| `{name}` | {self.default} | {self.meaning} |\n"


def _shown(value: object) -> str:
    if value is PydanticUndefined:
        return "required"
    return "none" if value is None else f"`{json.dumps(to_jsonable_python(value))}`"


def keys(section: type[BaseModel], values: BaseModel | None, path: str = "") -> Iterator[Key]:
    """A table's keys, then those of the tables in it. ``values`` is None for a list of tables."""
    section.model_rebuild()
    table, inner = path and (f"[{path}]" if values else f"[[{path}]]"), []
    summary = (section.__doc__ or "").strip().splitlines()[0]
    for name, field in section.model_fields.items():
        value = getattr(values, name) if values else field.default
        if kind := section_in(field.annotation):
            inner += keys(kind, value or None, f"{path}.{name}".lstrip("."))
        else:
            meaning = " ".join((field.description or "").split())
            yield Key(table, summary, name, _shown(value), meaning)
    yield from inner


def _advanced(rest: list[Key]) -> Iterator[str]:
    """A table for each section. One with an earlier one's keys gives only its other defaults."""
    earlier: dict[tuple[tuple[str, str], ...], list[Key]] = {}
    for table, found in groupby(rest, lambda key: key.table):
        own = list(found)
        like = earlier.setdefault(tuple((key.name, key.meaning) for key in own), own)
        if table:
            yield f"\n## `{table}`\n\n{own[0].summary}\n\n"
        if like is own:
            yield (_HEADER if table else "") + _RULE
            yield from (key.row(key.name) for key in own)
        else:
            pairs = zip(own, like, strict=True)
            others = [f"`{a.name}` is {a.default}" for a, b in pairs if a.default != b.default]
            yield f"As `{like[0].table}`{', but ' if others else ''}{', '.join(others)}.\n"


def pages() -> dict[Path, str]:
    """Each page as it should be: its own text down to its first header of keys, then the keys."""
    rest = {key.dotted: key for key in keys(Settings, load_settings("default"))}
    common = [_RULE, *(rest.pop(name).row(name) for name in COMMON.split())]
    lines = {"settings.md": common, "advanced-settings.md": _advanced(list(rest.values()))}
    made = {}
    for name, rows in lines.items():
        page = Path(__file__).with_name(name)
        made[page] = (
            page.read_text(encoding="utf-8").partition(_HEADER)[0] + _HEADER + "".join(rows)
        )
    return made


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
