"""Tells the user which columns were read, and which were not though they may hold the text."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

from tasks.base.errors import InputError
from tasks.corpus.entries import ReadOptions
from tasks.corpus.formats.column_names import (
    ALL_PARTS,
    PARTS,
    is_of_something_else,
    is_same_name,
    lookalike_role,
    roles_of,
)

_MOST_NAMES = 8
_MOST_NOTICES = 10
_FEWEST_WORDS = 4


def shown_names(names: Iterable[str]) -> str:
    names = [name for name in dict.fromkeys(names) if name.strip()]
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(repr(name[:60]) for name in names[:_MOST_NAMES]) + more


def no_text_column(file_name: str, names: Sequence[str], options: ReadOptions) -> InputError:
    notices = ColumnNotices(file_name, options, True)
    notices.check_chosen(names)
    likeliest = sorted(names, key=lambda name: not lookalike_role(name))
    return InputError(
        f"{file_name} has no column named title or abstract (it has {shown_names(likeliest)}); "
        "name one with --column title=NAME or --column abstract=NAME, or add a header row."
    )


class ColumnNotices:
    """For one file. It speaks at the start, and again when a later row brings a new name."""

    def __init__(self, file_name: str, options: ReadOptions, is_table: bool) -> None:
        self._file_name, self._options, self._is_table = file_name, options, is_table
        self._used: dict[str, dict[str, None]] = {}
        self._told: set[str] = set()
        self._unmet = {part for part, _ in options.columns}
        self._names: Sequence[str] = ()
        self._trusts_id = not is_table
        self._count = 0
        self._parts = ALL_PARTS if options.parts else PARTS

    def begin(self, rows: Sequence[tuple[tuple[str, ...], Sequence[Any]]], trusts_id: bool) -> None:
        self._trusts_id = trusts_id
        self._tell(rows, first=True)
        if self._is_table or not {"title", "abstract"} & self._used.keys():
            self.check_chosen()

    def see(self, names: tuple[str, ...], values: Sequence[Any]) -> None:
        if self._count < _MOST_NOTICES and not self._told.issuperset(names):
            self._tell([(names, values)], first=not self._told)

    def check_chosen(self, names: Sequence[str] = ()) -> None:
        """Refuse a file that lacks a column which the user named."""
        for part, wanted in self._options.columns:
            if part in self._unmet and (names := names or self._names):
                raise InputError(
                    f"{self._file_name} has no column {wanted!r} (it has {shown_names(names)}); "
                    f"correct --column {part}=NAME."
                )

    def _tell(self, rows: Sequence[tuple[tuple[str, ...], Sequence[Any]]], first: bool) -> None:
        chosen, before = self._options.columns, self._read_parts()
        unused: dict[str, int] = {}
        filled = set()
        for names, values in rows:
            self._names = self._names or names
            self._unmet -= {
                p for p, wanted in chosen if any(is_same_name(n, wanted) for n in names)
            }
            known = roles_of(names, chosen)
            roles = {role: at for role, at in known.items() if role in self._parts}
            if "accession" in known and "database" in known:
                roles["accession"] = known["accession"]
            for role, positions in roles.items():
                self._used.setdefault(role, {}).update({names[at]: None for at in positions})
                filled |= {role} if any(_words(values[at]) for at in positions) else set()
            taken = {at for positions in roles.values() for at in positions}
            for at, name in enumerate(names):
                if at not in taken and name not in self._told:
                    unused[name] = max(unused.get(name, 0), _words(values[at]))
        if len(self._told) < 100_000:
            self._told.update(name for names, _ in rows for name in names)
        lacking = [role for role in ("title", "abstract") if first and role not in filled]
        doubts = self._doubts(unused, lacking)
        parts = self._read_parts()
        is_plain = all(list(names) == [role] for role, names in self._used.items())
        if rows and (doubts or (parts != before and (self._is_table or not is_plain))):
            self._count += 1
            self._options.on_notice(f"{self._file_name}: read {parts or 'nothing'}.{doubts}")

    def _read_parts(self) -> str:
        parts = []
        for role in self._parts:
            if role in self._used and not (role == "id" and "pmid" in self._used):
                doubt = " (not as a PMID)" if role == "id" and not self._trusts_id else ""
                names = shown_names(self._used[role]).replace("', '", "' or '")
                parts.append(f"{role} from {names}{doubt}")
        if "accession" in self._used:
            parts.append(f"MEDLINE's PMIDs from {shown_names(self._used['accession'])}")
        return ", ".join(parts)

    def _doubts(self, unused: dict[str, int], lacking: Sequence[str]) -> str:
        """Names that sound like text, and while a part is lacking, those with the most words."""
        doubtful = [name for name in unused if lookalike_role(name)]
        if lacking:
            wordy = (name for name, words in unused.items() if words >= _FEWEST_WORDS)
            doubtful += sorted(filterfalse(is_of_something_else, wordy), key=lambda n: -unused[n])
        if not doubtful:
            return ""
        role = lookalike_role(doubtful[0]) or lacking[-1]
        found = f" Found no {' or '.join(lacking)}." if lacking else ""
        return (
            f"{found} Not read: {shown_names(doubtful)}; if one holds the {role}, rename it or "
            f"give --column {role}=NAME."
        )


def _words(value: object) -> int:
    if isinstance(value, list):
        return max((_words(part) for part in value[:20] if not isinstance(part, list)), default=0)
    if isinstance(value, dict):
        return min(len(value), _FEWEST_WORDS - 1)
    text = value[:10_000] if isinstance(value, str) else ""
    # Chinese and Japanese have no blanks between words.
    return max(len(text.split()), 0 if text.isascii() else len(text) // 10)
