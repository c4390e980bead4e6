"""The rows of CSV and Excel output: each citation's own columns, then meshline's."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from tempfile import TemporaryFile
from typing import IO

import orjson

from pipeline.output.fields import as_columns, column_keys
from pipeline.suggestion import Label, Suggestion
from tasks.base.citation import Citation
from tasks.corpus.formats.own_output import NAME_COLUMNS, added_columns, checksum_of

SEPARATOR = "; "


class Rows:
    """Rows of text under ``header``, which can be read more than once."""

    def __init__(self, header: list[str], own: int, lines: IO[bytes]) -> None:
        self.header, self._own, self._lines = header, own, lines

    def __iter__(self) -> Iterator[list[str]]:
        self._lines.seek(0)
        for own, added in map(orjson.loads, self._lines):
            row = [""] * self._own
            for place, text in zip(*own, strict=True):
                row[place] = text
            yield row + added


@contextmanager
def spooled_rows(suggestions: Iterable[Suggestion], parts: Collection[str]) -> Iterator[Rows]:
    """Any record may bring a new column, so rows wait on disk until the header is known."""
    columns: dict[tuple[str, int], tuple[int, str]] = {}

    @lru_cache(maxsize=256)
    def places_of(names: tuple[str, ...]) -> list[int]:
        keyed = zip(column_keys(names), names, strict=True)
        return [columns.setdefault(key, (len(columns), name))[0] for key, name in keyed]

    added_names = added_columns(parts)
    checked = [(at, name) for at, name in enumerate(added_names) if name in NAME_COLUMNS]
    with TemporaryFile() as spool:
        for suggestion in suggestions:
            cells = as_columns(suggestion.citation)
            given, texts = zip(*cells, strict=True) if cells else ((), ())
            own = places_of(given), texts
            lists = list(_added(suggestion, parts))
            lists.append([checksum_of(name, lists[at]) for at, name in checked])
            added = [*map(SEPARATOR.join, lists), "yes" if suggestion.reviewed else ""]
            spool.write(orjson.dumps([own, added], option=orjson.OPT_APPEND_NEWLINE))
        names = [name for _, name in columns.values()] or list(dict(as_columns(Citation())))
        yield Rows([*names, *added_names], len(names), spool)


def _added(suggestion: Suggestion, parts: Collection[str]) -> Iterator[list[str]]:
    """The items of each of ``added_columns`` that holds predictions."""
    headings = suggestion.in_reading_order
    yield from _names_ids_scores(headings)
    if "major" in parts or "subheadings" in parts:
        yield [heading.as_medline for heading in headings]
    if "major" in parts:
        yield [id for heading in headings for id in heading.starred_ids]
    if "subheadings" in parts:
        pairs = [(heading.ui, one) for heading in headings for one in heading.subheadings or ()]
        yield [f"{ui}/{one.ui}" for ui, one in pairs]
        yield [f"{one.score:.4f}" for _, one in pairs]
    for part in ("publication_types", "substances"):
        if part in parts:
            names, ids, scores = _names_ids_scores(getattr(suggestion, part) or ())
            # A few substances have the separator in their names, as "t(9;22)".
            yield from ([name.replace(";", ",") for name in names], ids, scores)


def _names_ids_scores(labels: Sequence[Label]) -> tuple[list[str], list[str], list[str]]:
    scores = [f"{one.score:.4f}" for one in labels]
    return [one.name for one in labels], [one.ui for one in labels], scores
