"""The real service on a free loopback port, in a thread of the test's process."""

from contextlib import contextmanager
from threading import Thread

import httpx

from pipeline.service.limits import Limits
from pipeline.service.served import Served
from pipeline.service.server import listen, prepare_server, url_of

FOREIGN = "Wirkung von Betablockern auf den Blutdruck bei älteren Menschen mit Herzschwäche"


@contextmanager
def running(indexer, learn_into=None, port=0, **limits):
    """Gives a client of the service."""
    with listen("127.0.0.1", port) as listener:
        server = prepare_server(
            Served(indexer, learn_into), listener, "127.0.0.1", Limits(**limits)
        )
        thread = Thread(target=server.run, args=([listener],))
        client = httpx.Client(base_url=url_of(listener), trust_env=False, timeout=120)
        thread.start()
        try:
            with client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def as_json(citation):
    keys = ("id", "title", "abstract", "journal", "year", "doi")
    return {key: getattr(citation, key) for key in keys}


def refusal(response, status):
    """The message of an error, which must have the documented shape."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    assert "\n" not in response.json()["detail"]
    return response.json()["detail"]
