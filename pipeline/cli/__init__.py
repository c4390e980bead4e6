"""The ``meshline`` command. Each subcommand is a module with ``run``, imported only if chosen."""

import os
import signal
import sys
import warnings
from collections.abc import Iterable, Sequence
from importlib import import_module

from pipeline.cli.arguments import parse
from pipeline.cli.messages import tell
from pipeline.cli.startup import tune_interpreter
from tasks.base.errors import MeshlineError

_FAILED = 1
_SIGNALLED = 128


def main(argv: Sequence[str] | None = None) -> int:
    """Without ``argv`` it is the process's own command."""
    options = parse(argv)
    # Exiting by an exception lets a half-written output be removed.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        if argv is None:
            tune_interpreter(options.command)
        # An error is one line, so these wait for success, unless the command runs until stopped.
        dropped = iter(getattr(options, "dropped", ()))
        if lasting := options.command in ("serve", "scheduler"):
            _tell_all(dropped)
        with warnings.catch_warnings(record=not lasting) as warned:
            status: int = import_module(f"{__name__}.{options.command}").run(options)
        _tell_all([*dropped, *(str(one.message) for one in warned or ())])
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _abandon_standard_output()
        return _SIGNALLED + signal.SIGPIPE
    except KeyboardInterrupt:
        tell("Interrupted.")
        return _SIGNALLED + signal.SIGINT
    except MeshlineError as error:
        tell(str(error))
        return _FAILED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        tell(f"{place}{error.strerror or error}.")
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_standard_output()
        return _FAILED
    finally:
        signal.signal(signal.SIGTERM, before)


def _tell_all(messages: Iterable[str]) -> None:
    for message in messages:
        tell(message)


def _abandon_standard_output() -> None:
    """Python flushes it once more on exit, which would fail aloud."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
