"""Opens the port, warms the model up, and serves until it is stopped."""

import gc
import socket
import sys
import warnings
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from pipeline.indexer import Indexer
from pipeline.service.app import create_app
from pipeline.service.limits import Limits
from pipeline.service.served import Served
from tasks.base.errors import OldModelWarning, SettingsError


def serve(
    indexer: Indexer, host: str = "127.0.0.1", port: int = 8000, learn_into: Path | None = None
) -> None:
    """Serve until interrupted. Port 0 takes a free one; standard error gets the address.

    With ``learn_into`` the service learns from corrections, and saves the new model there.
    """
    with listen(host, port) as listener:
        served = Served(indexer, learn_into)
        server = prepare_server(served, listener, host, Limits())
        # The page says this of each citation.
        warnings.simplefilter("ignore", OldModelWarning)
        # The model's many long-lived objects would make each full collection a slow request.
        gc.collect()
        gc.freeze()
        if not _is_loopback(listener):
            use = "use it and teach it" if learn_into else "use it"
            print(f"Anyone who can reach this port can {use}: there is no login.", file=sys.stderr)
        using = f"Serving on {url_of(listener)} with {served.indexer.name} (Ctrl-C stops)"
        print(using, file=sys.stderr, flush=True)
        with suppress(KeyboardInterrupt):
            server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        # Python appends the address to the system's own words.
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0].rstrip(".")
        raise SettingsError(
            f"Cannot listen on {host}, port {port}: {cause}; choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a kept-alive client waits 40 ms for each body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


def prepare_server(
    served: Served, listener: socket.socket, host: str, limits: Limits
) -> uvicorn.Server:
    own_names = {"localhost", "127.0.0.1", "::1", listener.getsockname()[0], host.lower()}
    config = uvicorn.Config(
        create_app(served, limits, own_names if _is_loopback(listener) else None),
        http="httptools",
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        # Longer than clients keep an idle connection, so that none is closed as they reuse it.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=5,
    )
    config.load()
    return uvicorn.Server(config)


def _is_loopback(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback
