"""Opens the port, warms the model up, and serves until it is stopped."""

import gc
import socket
import sys
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from pipeline.indexer import Indexer
from pipeline.service.app import create_app
from pipeline.service.explain import explain
from pipeline.service.limits import Limits
from pipeline.service.schemas import EXAMPLE
from tasks.base.citation import Citation
from tasks.base.errors import SettingsError


def serve(indexer: Indexer, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve until interrupted. Port 0 takes a free one; standard error gets the address."""
    with listen(host, port) as listener:
        server = prepare_server(indexer, listener, host, Limits())
        # The model's many long-lived objects would make each full collection a slow request.
        gc.collect()
        gc.freeze()
        if not _is_loopback(listener):
            print("Anyone who can reach this port can use it: there is no login.", file=sys.stderr)
        print(f"Serving on {url_of(listener)} (Ctrl-C stops)", file=sys.stderr, flush=True)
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
    indexer: Indexer, listener: socket.socket, host: str, limits: Limits
) -> uvicorn.Server:
    """Loads and compiles all that a request needs, so that the first is as fast as any."""
    # From here on, the model's folder may be overwritten or removed.
    indexer.model.load_all()
    explain(indexer, Citation(**EXAMPLE))
    own_names = {"localhost", "127.0.0.1", "::1", listener.getsockname()[0], host.lower()}
    config = uvicorn.Config(
        create_app(indexer, limits, own_names if _is_loopback(listener) else None),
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
