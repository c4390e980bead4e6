"""Progress lines on standard error, each written whole because many processes share it."""

import sys
import time

from tasks.runtime.progress import Listener

_STARTED = time.monotonic()
_FIRST_LINE_AFTER_S = 10.0
_LONGEST_SILENCE_S = 120.0
_PASS_ON_EVERY_S = 2.0


def say(message: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _STARTED), 60)
    sys.stderr.write(f"[{minutes:3d}:{seconds:02d}] {message}\n")
    sys.stderr.flush()


class ProgressLines:
    """Prints a stage's progress, less often the longer it runs, and forwards it to ``also``."""

    def __init__(self, label: str, also: Listener) -> None:
        self._label = label
        self._also = also
        self._pause = _FIRST_LINE_AFTER_S
        self._pass_on_at = time.monotonic()
        self._print_at = self._pass_on_at + self._pause

    def __call__(self, fraction: float, note: str) -> None:
        now = time.monotonic()
        if now >= self._pass_on_at:
            self._also(fraction, note)
            self._pass_on_at = time.monotonic() + _PASS_ON_EVERY_S
        if now >= self._print_at:
            self._pause = min(self._pause * 1.2, _LONGEST_SILENCE_S)
            self._print_at = now + self._pause
            say(f"{self._label}: {fraction:.0%} {note}".rstrip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
