"""Reads a vocabulary from a table: CSV, TSV, Annif's two formats, or ``name=id`` lines."""

import csv
import re
from collections.abc import Iterator, Sequence

from tasks.base.errors import InputError
from tasks.io.streams import Content, unpacking
from tasks.mesh.ids import ID_PATTERN, QUALIFIER_PATTERN, bare_id, descriptor_id, is_uri
from tasks.mesh.qualifiers import qualifier_id
from tasks.mesh.vocabulary import Descriptor
from tasks.runtime.terminal import say

# Compared as lower-case letters and digits. An earlier one is preferred.
_COLUMN_NAMES = {
    "id": "descriptorui meshui meshid ui uniqueid descriptorid uri id identifier conceptid "
    "subjectid termid code notation",
    "name": "descriptorname name labelen preflabel preferredlabel label preferredterm "
    "preferredname subject heading meshheading mainheading mh descriptor meshterm term",
    "terms": "entryterms entryterm terms synonyms synonym altlabels altlabel",
    "trees": "treenumbers treenumber treenumberlist trees tree mn",
    "allowable": "allowablequalifiers allowablequalifierslist allowablequalifier allowedqualifiers "
    "allowable qualifiers allowablesubheadings subheadings aq",
}
_LINES_EXAMINED = 50
_ID = re.compile(r"[^;|\r\n]+")
"""Those marks part the ids in a table's cell."""
_QUALIFIER_IDS = re.compile(rf"(?:{QUALIFIER_PATTERN}[|;, ]*+)++")
_TREE_NUMBER = re.compile(r"[^\s|;,]+")

Rows = Sequence[tuple[int, list[str]]]
"""Each row's line number and cells."""
Columns = dict[str, int]


def read_table(content: Content) -> list[Descriptor]:
    """Columns are found by their header. Without one they are id, name, terms and tree numbers."""
    stripped = ((number, [cell.strip() for cell in row]) for number, row in _rows(content))
    rows = [(number, cells) for number, cells in stripped if any(cells) and cells[0][:3] != "```"]
    start, columns = _layout(rows[:_LINES_EXAMINED], content.name)
    header = rows[start - 1][1] if start else None
    found: dict[str, Descriptor] = {}
    for number, cells in rows[start:]:
        own = {role: cells[at] for role, at in columns.items() if at < len(cells)}
        ui, name = (
            bare_id(own.get("id", "")),
            " ".join(own.get("name", "").replace("\0", "").split()),
        )
        # Annif keeps a retired subject's URI, without a label.
        if cells == header or (is_uri(ui) and not name):
            continue
        if not name or not _ID.fullmatch(ui):
            raise InputError(
                f"{content.name}, line {number}: expected an id, without ; or |, and a name, not "
                f"{' '.join(' '.join(cells).split())[:40]!r}; correct or remove that line."
            )
        terms = list(filter(None, map(str.strip, own.get("terms", "").split("|"))))
        descriptor = Descriptor(ui, name, terms, _TREE_NUMBER.findall(own.get("trees", "")))
        if "allowable" in columns:
            place = f"{content.name}, line {number}"
            descriptor = descriptor._replace(allowable=_qualifiers(own.get("allowable", ""), place))
        found[ui] = _merged(found[ui], descriptor) if ui in found else descriptor
    # A spreadsheet or a data frame may save whole numbers as 17.0.
    if all(re.fullmatch(r"\d+\.0", ui) for ui in found):
        return [one._replace(ui=one.ui[:-2]) for one in found.values()]
    return list(found.values())


def _qualifiers(cell: str, place: str) -> list[str]:
    """Ids, names or abbreviations. Blanks alone may part those that have none in them."""
    ids = []
    for piece in filter(None, map(str.strip, re.split(r"[|;,]", cell.replace("&amp;", "&")))):
        for word in [piece] if qualifier_id(piece) else piece.split():
            if not (ui := qualifier_id(word)):
                raise InputError(
                    f"{place}: {piece[:40]!r} is no MeSH qualifier; give ids such as Q000188 or "
                    "names, or remove the column of allowable qualifiers."
                )
            ids.append(ui)
    return list(dict.fromkeys(ids))


def _merged(first: Descriptor, second: Descriptor) -> Descriptor:
    """Two rows of one heading, as in a table that has a row for each tree number or term."""
    terms = dict.fromkeys([first.name, *first.terms, second.name, *second.terms])
    trees = dict.fromkeys([*first.trees, *second.trees])
    if first.allowable is not None:
        both = dict.fromkeys([*first.allowable, *(second.allowable or ())])
        first = first._replace(allowable=list(both))
    return first._replace(terms=list(terms)[1:], trees=list(trees))


def _layout(rows: Rows, name: str) -> tuple[int, Columns]:
    """The position of the first row of headings, and each part's column."""
    for position, (number, cells) in enumerate(rows):
        plain = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
        if {"title", "abstract"} <= set(plain):
            raise InputError(f"{name} holds citations; give a table of headings' ids and names.")
        if columns := _named_columns(cells, plain):
            return position + 1, columns
        if columns := _unnamed_columns(rows[position:]):
            return position, columns
        if sum(map(bool, cells)) > 1:
            say(f"{name}, line {number} is taken for a title or an unknown header, and left out")
    return len(rows), {}


def _named_columns(cells: list[str], plain: list[str]) -> Columns | None:
    """The columns, if this row is a header."""
    columns = {}
    for role, known in _COLUMN_NAMES.items():
        if places := [plain.index(name) for name in known.split() if name in plain]:
            columns[role] = places[0]
    # Annif has a column for each language, such as label_fi.
    if labels := [at for at, cell in enumerate(cells) if cell.lower().startswith("label_")]:
        columns.setdefault("name", labels[0])
    if len(columns) < 2 or any(descriptor_id(cell) or is_uri(bare_id(cell)) for cell in cells):
        return None
    unnamed = (at for at, cell in enumerate(cells) if cell and at not in columns.values())
    for role in ("id", "name"):
        if role not in columns:
            columns[role] = next(unnamed, len(cells))
    return columns


def _unnamed_columns(rows: Rows) -> Columns | None:
    """The columns, if the first of these rows is a heading and not a title or an unknown header."""
    cells = rows[0][1]
    first = next(at for at, cell in enumerate(cells) if cell)
    ui, name = [*map(bare_id, cells[first : first + 2]), ""][:2]
    if cells[first].startswith("<") and is_uri(cells[first][1:-1]):
        # Annif's third column is a notation.
        return {"id": first, "name": first + 1}
    columns = {"id": first, "name": first + 1, "terms": first + 2, "trees": first + 3}
    listed = (
        at for _, row in rows for at, cell in enumerate(row) if _QUALIFIER_IDS.fullmatch(cell)
    )
    if (at := next(listed, None)) is not None:
        columns = {role: own for role, own in columns.items() if own != at} | {"allowable": at}
    if descriptor_id(ui) or is_uri(ui):
        return columns
    if descriptor_id(name) or is_uri(name):
        return columns | {"id": first + 1, "name": first}
    below = ["".join(row[first : first + 1]) for _, row in rows[1:]]
    unlike_the_rest = below and not re.search(r"\d", ui) and all(re.search(r"\d", c) for c in below)
    return columns if name and " " not in ui and not unlike_the_rest else None


def _rows(content: Content) -> Iterator[tuple[int, list[str]]]:
    lines = content.opening.splitlines()[:_LINES_EXAMINED]
    # Names hold commas, so a comma loses a tie.
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    with content.text() as text:
        if any(re.search(rf"^[^\t]*(?<![?&]ui)={ID_PATTERN}\s*$", line) for line in lines):
            yield from enumerate((line.rsplit("=", 1)[::-1] for line in text), 1)
        elif delimiter == "\t":
            for number, line in enumerate(text, 1):
                cells = line.rstrip("\n").split("\t")
                if any(cell.startswith('"') and cell.count('"') % 2 for cell in cells):
                    raise InputError(
                        f"{content.name}, line {number}: a quotation mark is not closed; close "
                        "it, and take any tab or line break out of that cell."
                    )
                yield number, [_unquoted(cell) for cell in cells]
        else:
            reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
            with unpacking(content.name):
                yield from ((reader.line_num, row) for row in reader)


def _unquoted(cell: str) -> str:
    """A spreadsheet quotes whole cells; other writers leave a term's own quotes bare."""
    return re.sub(r'^"(.*)"$', r"\1", cell).replace('""', '"') if '"' in cell else cell
