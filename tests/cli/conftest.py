import io
import re
from dataclasses import replace
from typing import NamedTuple

import pytest

from pipeline.cli import main
from tests import invented
from tests.model.trained import trained_model


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def notices(self):
        """Standard error without the lines that name the model."""
        return re.sub(r"meshline: (Used|Some citations are much newer than) the .*\n", "", self.err)

    def failed_with(self, text):
        return self.status in (1, 2) and self.err.count("\n") == 1 and text in self.err


@pytest.fixture
def meshline(capfd, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return Ran(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def model(sources):
    return trained_model(sources)


@pytest.fixture
def unseen(tmp_path):
    """The test split of the model's corpus, as a file."""
    # Their own years are late enough to be warned of.
    citations = [replace(one, year=2015) for one in invented.citations(900)[750:]]
    return invented.write_jsonl(tmp_path / "test.jsonl", citations)
