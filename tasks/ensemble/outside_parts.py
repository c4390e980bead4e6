"""The rest of the record in an indexer's predictions, as lists of ids like a citation's."""

from collections.abc import Mapping
from typing import Any

Parts = dict[str, list[str]]
"""Those of ``RECORD_PARTS`` that a prediction has."""

_COLUMNS = {
    "major": "meshline_major_ids",
    "subheadings": "meshline_subheading_ids",
    "publication_types": "meshline_publication_type_ids",
    "substances": "meshline_substance_ids",
}


def parts_of_object(record: Mapping[str, Any]) -> Parts:
    """From a line of JSON Lines or a row of Parquet."""
    parts: Parts = {}
    for heading in record.get("headings") or ():
        if not isinstance(heading, dict) or "ui" not in heading:
            continue
        ui, given = str(heading["ui"]), heading.get("subheadings")
        pairs = {f"{ui}/{one['ui']}": one.get("major") for one in given or ()}
        if given is not None:
            parts.setdefault("subheadings", []).extend(pairs)
        if heading.get("major") is not None:
            starred = [pair for pair, major in pairs.items() if major]
            parts.setdefault("major", []).extend(starred or ([ui] if heading["major"] else []))
    for part in ("publication_types", "substances"):
        if isinstance(labels := record.get(part), list):
            parts[part] = [str(one["ui"] if isinstance(one, dict) else one) for one in labels]
    return parts


def parts_of_cells(cells: Mapping[str, str]) -> Parts:
    """From a row of CSV or Excel."""
    return {part: items_of(cells[name]) for part, name in _COLUMNS.items() if name in cells}


def items_of(cell: str) -> list[str]:
    """Without the apostrophe that keeps a leading minus from being a formula."""
    return [item.strip() for item in cell.lstrip("'").split(";") if item.strip()]
