"""Warnings, errors and progress, all on standard error."""

import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pipeline.output.text import one_line
from tasks.runtime.terminal import counted

Item = TypeVar("Item")

_ERASE_LINE = "\r\x1b[K"
_FIRST_REDRAW_S, _REDRAW_S, _LOG_LINE_S = 1.0, 0.2, 10.0


def tell(message: str) -> None:
    erase = _ERASE_LINE if sys.stderr.isatty() else ""
    print(f"{erase}meshline: {one_line(message)}", file=sys.stderr, flush=True)


def tell_unreadable_text(count: int) -> None:
    if count:
        tell(
            f"Gave no headings to {counted(count, 'record')} whose words the model mostly does not "
            "know; it reads only the language that it was trained on, normally English."
        )


class Meter:
    """Counts citations: on one redrawn line at a terminal, and a line now and then in a log."""

    def __init__(
        self, verb: str, output: Path | None, *, quiet: bool, streams: bool = True
    ) -> None:
        """A result that ``streams`` to the terminal is its own progress."""
        quiet = quiet or (streams and output is None and sys.stdout.isatty())
        self.count = 0
        self.fraction = 0.0
        """How much of the input has been read, when its size is known."""
        self._output = output
        self._quiet = quiet
        self._shown = False
        self._verb = verb
        self._redraws = sys.stderr.isatty()
        self._started = time.monotonic()
        self._since = (self._started, self.fraction)
        first = _FIRST_REDRAW_S if self._redraws else _LOG_LINE_S
        self._due = float("inf") if quiet else self._started + first

    def counting(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if not self.count:
                # Loading the model says nothing about the pace.
                self._since = (time.monotonic(), self.fraction)
                self._due = max(self._due, time.monotonic() + _FIRST_REDRAW_S)
            self.count += 1
            self.tick()
            yield item
        if self._shown and self._redraws:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    def tick(self) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._shown = True
        self._due = now + (_REDRAW_S if self._redraws else _LOG_LINE_S)
        elapsed, advanced = now - self._since[0], self.fraction - self._since[1]
        parts = []
        if self.count:
            parts.append(f"{self._verb} {self.count:,}, {self.count / elapsed:,.0f} a second")
        if advanced and self.fraction < 1:
            left = _duration(elapsed * (1 - self.fraction) / advanced)
            parts.append(f"{self.fraction:.0%} read, about {left} left")
        line = "; ".join(parts) or "Reading"
        if self._redraws:
            width = shutil.get_terminal_size().columns - 1
            print(_ERASE_LINE + line[:width], end="", file=sys.stderr, flush=True)
        else:
            tell(line)

    def finish(self) -> None:
        if not self.count:
            tell("The input holds no citations.")
        elif self._shown or (self._output and not self._quiet):
            elapsed = _duration(time.monotonic() - self._started)
            where = f", into {self._output}" if self._output else ""
            tell(f"{self._verb} {counted(self.count, 'citation')} in {elapsed}{where}.")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def tell_which_model(title: str, options: Namespace) -> None:
    """Only a quiet command that named its model does not say."""
    if not (options.model and options.quiet):
        tell(f"Used {title}.")
