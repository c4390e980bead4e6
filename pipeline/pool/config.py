"""Luigi's configuration for a run of goals. Each change to it is undone when the run ends."""

# mypy: disable-error-code="no-untyped-call"

import logging
import os
from collections.abc import Iterator
from configparser import ConfigParser
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

import luigi
from luigi.setup_logging import InterfaceLogging

from tasks.base.errors import SettingsError

PACKAGED = Path(__file__).resolve().parents[2] / "luigi.cfg"
AUTOMATIC_WORKERS = -1

# Luigi's own defaults cannot be told from a user's choice of the same values.
_UNSET = {"scheduler_host": "", "scheduler_port": "0", "workers": str(AUTOMATIC_WORKERS)}


class pool(luigi.Config):
    """The ``[pool]`` section."""

    task_memory_gb: luigi.FloatParameter = luigi.FloatParameter(
        description="The memory that a host sets aside for each task that it runs at once"
    )


@contextmanager
def packaged_defaults() -> Iterator[None]:
    """Within this context, keys that the user leaves unset come from the packaged luigi.cfg."""
    config, packaged, core = luigi.configuration.get_config(), ConfigParser(), luigi.interface.core
    packaged.read_string(PACKAGED.read_text(encoding="utf-8"))
    packaged["core"].update(_UNSET)
    with ExitStack() as undo:
        # Luigi reads these itself, yet warns that nothing does.
        undo.callback(setattr, core, "ignore_unconsumed", core.ignore_unconsumed)
        core.ignore_unconsumed = core.ignore_unconsumed | {"rpc_retry_attempts", "rpc_retry_wait"}
        for section in packaged.sections():
            if not config.has_section(section):
                undo.callback(config.remove_section, section)
            for key, value in packaged[section].items():
                if not any(config.has_option(section, name) for name in (key, f"default_{key}")):
                    config.set(section, key, value)
                    undo.callback(config[section].pop, key)
        yield


def check_config_path() -> None:
    """Luigi only warns of a missing file, after which each node would run everything alone."""
    path = os.environ.get("LUIGI_CONFIG_PATH")
    if path and not Path(path).is_file():
        raise SettingsError(f"LUIGI_CONFIG_PATH names {path}, which is not a file; correct it.")


def scheduler_url(core: Any) -> str | None:
    """The remote scheduler that ``core``, read with ``packaged_defaults``, names, if any."""
    url, host, port = core.scheduler_url, core.scheduler_host, core.scheduler_port
    if core.local_scheduler or not (url or host or port):
        return None
    url = url or f"{host or 'localhost'}:{port or 8082}"
    return url if "://" in url else f"http://{url}"


@contextmanager
def bypassing_proxy(url: str | None) -> Iterator[None]:
    """Reach this address directly, since a proxy that is set for downloads would not reach it."""
    with ExitStack() as undo:
        if url:
            if "no_proxy" in os.environ:
                undo.callback(os.environ.update, no_proxy=os.environ["no_proxy"])
            undo.callback(os.environ.pop, "no_proxy")
            direct = [getproxies_environment().get("no"), urlsplit(url).hostname]
            os.environ.update(no_proxy=",".join(filter(None, direct)))
        yield


@contextmanager
def luigi_logging(core: Any) -> Iterator[None]:
    """Set Luigi's log up if the user asks for one, or else silence it within this context."""
    logger = logging.getLogger("luigi-interface")
    with ExitStack() as undo:
        if core.log_level != "CRITICAL" or core.logging_conf_file:
            InterfaceLogging.setup(core)
        else:
            # Luigi sets its log up once a process, which is left to the user's own runs.
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
