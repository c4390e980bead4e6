"""Luigi's central scheduler, with the settings that a pool needs."""

import asyncio
import signal
import socket
from pathlib import Path

from luigi.scheduler import Scheduler

from pipeline.pool.config import check_config_path, packaged_defaults
from pipeline.pool.luigi_adapter import listen
from tasks.base.errors import SettingsError
from tasks.runtime.terminal import say


def serve_scheduler(
    port: int = 8082, address: str = "127.0.0.1", state: Path | None = None
) -> None:
    """Serve until SIGINT or SIGTERM, having printed the URL that workers need.

    Workers tell a restarted scheduler the graph again, so ``state`` only keeps its page filled.
    """
    check_config_path()
    with packaged_defaults():
        scheduler = Scheduler(state_path=str(state or ""))
    if state:
        scheduler.load()
    asyncio.run(_serve(scheduler, port, address))
    if state:
        scheduler.dump()


async def _serve(scheduler: Scheduler, port: int, address: str) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    try:
        if not 0 <= port < 1 << 16:
            raise OSError("ports go up to 65535")
        port = listen(scheduler, port, address)
    except OSError as error:
        raise SettingsError(
            f"The scheduler cannot listen on {address} port {port} ({error.strerror or error}); "
            "choose another --port or --address."
        ) from error
    host = socket.gethostname() if address in ("", "0.0.0.0", "::") else address
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    say(f"The scheduler's page is at {url}, which is also the workers' --scheduler-url")
    print(url, flush=True)
    await stop.wait()
