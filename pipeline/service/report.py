"""What an answer says of how its request was read: the records left out, and notices."""

import json
from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from pipeline.suggestion import Suggestion
from tasks.runtime.terminal import counted

REPORT_HEADER = "Meshline-Report"

_LINES_KEPT = 100
_LINE_LENGTH = 1_000
# nginx allows an answer's headers 4 kB in all.
_HEADER_LENGTH = 3_000


def for_http(message: str) -> str:
    """A reader's message, with the query parameter in place of the command's option."""
    return message.replace("--column ", "?column=")


class ReadingReport(BaseModel, json_schema_serialization_defaults_required=True):
    """What was left out of the files, and how they were understood."""

    unreadable: int = Field(default=0, description="How many records could not be read.")
    problems: list[str] = Field(default=[], description="The place and cause of the first of them.")
    notices: list[str] = Field(default=[], description="Such as which columns were used.")

    def note(self, notice: str) -> None:
        _keep(self.notices, notice)

    def note_problem(self, problem: str) -> None:
        self.unreadable += 1
        _keep(self.problems, problem)

    def counting_unreadable_text(self, suggestions: Iterable[Suggestion]) -> Iterator[Suggestion]:
        """Passes them on, then puts first a notice of those that the model could not read."""
        count = 0
        for suggestion in suggestions:
            count += suggestion.unreadable
            yield suggestion
        if count:
            cause = "the model knows too few words of the text, which may not be in English"
            self.notices.insert(0, f"{counted(count, 'citation')} got no headings: {cause}.")

    def counting_unlabelled(self, suggestions: Iterable[Suggestion]) -> Iterator[Suggestion]:
        """Passes them on, then puts first a notice of those that BioASQ's format cannot hold."""
        emptied = filled = 0
        for one in suggestions:
            if not one.headings:
                is_emptied = bool(one.reviewed or one.rejected)
                emptied, filled = emptied + is_emptied, filled + (not is_emptied)
            yield one
        demand = "BioASQ demands a label for every citation."
        if filled:
            given = f"{counted(filled, 'citation')} with no heading got a likely one in the file"
            self.notices.insert(0, f"{demand} So {given}.")
        if emptied:
            left = f"{counted(emptied, 'reviewed citation')} with none"
            self.notices.insert(0, f"{demand} The file has {left}; add one before you submit it.")

    def header(self) -> dict[str, str]:
        """As JSON, less its last lines if it would be too long for a proxy."""
        report = self.model_dump()
        while len(text := json.dumps(report)) > _HEADER_LENGTH:
            max(report["problems"], report["notices"], key=len).pop()
        return {REPORT_HEADER: text}


def _keep(lines: list[str], line: str) -> None:
    if len(lines) < _LINES_KEPT:
        lines.append(for_http(line)[:_LINE_LENGTH])
