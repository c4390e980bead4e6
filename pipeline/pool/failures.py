"""Turns whatever ended a task or a worker into one line."""

import errno
import signal
import sys
import traceback
from pathlib import Path
from typing import Literal, NamedTuple

from luigi.rpc import RPCError
from luigi.worker import TaskException

from tasks.base.checkpoint import DiskFullError, disk_is_full
from tasks.base.errors import CheckpointError, MeshlineError

_AGAIN = "run the same command again"
_NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR)


class Failure(NamedTuple):
    message: str
    remedy: Literal["rebuild its inputs", "run it alone"] | None = None
    """What the worker can try before it gives up."""


def explain(error: BaseException, name: str, workdir: Path) -> Failure:
    """Explain an error of the task or goal ``name``. An unforeseen one is logged in a file."""
    if isinstance(error, CheckpointError):
        return Failure(str(error), "rebuild its inputs")
    if isinstance(error, TaskException):
        message = f"The output of {name} vanished from {workdir} as it finished; {_AGAIN}."
        return Failure(message, "rebuild its inputs")
    if isinstance(error, MeshlineError):
        return Failure(" ".join(str(error).splitlines()))
    if isinstance(error, MemoryError):
        return _out_of_memory(f"{name} ran out of memory")
    if isinstance(error, RPCError):
        return Failure(
            f"The scheduler does not answer: {error}; check --scheduler-url, start it with "
            f"`meshline scheduler`, and {_AGAIN}."
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Failure(str(DiskFullError(error.filename or workdir)))
    if isinstance(error, OSError) and error.errno in _NOT_WRITABLE and error.filename:
        return Failure(
            f"{error.filename} cannot be used ({error.strerror}); check the path and its "
            "permissions."
        )
    summary = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    where = _log(error, workdir / "logs" / f"{name}.log")
    return Failure(f"{name} failed unexpectedly ({summary}); report it with the traceback {where}.")


def explain_death(exit_code: int, name: str, workdir: Path) -> Failure:
    """Explain a process that sent no result. A negative code is the signal that ended it."""
    if exit_code == -signal.SIGKILL:
        return _out_of_memory(f"{name} was killed, most likely for lack of memory")
    # A write to a mapped file on a full disk ends in SIGBUS.
    if disk_is_full(workdir):
        return Failure(str(DiskFullError(workdir)))
    cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    message = f"{name} ended abruptly ({cause}); {_AGAIN}, and report it if it recurs."
    return Failure(message, "run it alone")


def _out_of_memory(event: str) -> Failure:
    advice = f"give the run more memory, or lower corpus.max_train, and {_AGAIN}"
    return Failure(f"{event}; {advice}.", "run it alone")


def _log(error: BaseException, log: Path) -> str:
    text = "".join(traceback.format_exception(error))
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError:
        sys.stderr.write(text)
        return "above"
    return f"in {log}"
