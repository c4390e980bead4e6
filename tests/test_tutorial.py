import re
import shutil
from pathlib import Path

from tests.model.trained import trained_model

TUTORIAL = Path(__file__).resolve().parents[1] / "docs" / "python.md"


def test_the_tutorial_runs_as_one_script(sources, tmp_path, monkeypatch, capsys):
    shutil.copytree(trained_model(sources), tmp_path / "runs" / "latest" / "model")
    monkeypatch.chdir(tmp_path)
    # A model of invented words would otherwise refuse the tutorial's English.
    monkeypatch.setattr("tasks.model.readable._LEAST_KNOWN_SHARE", 0)
    script = "\n".join(re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    exec(script, {})
    assert "AU  - Doe, J.\nTI  - Lead poisoning in dogs\nKW  - " in Path("indexed.ris").read_text()
    assert f"  # {capsys.readouterr().out.splitlines()[-1]}\n" in script
