import json
from pathlib import Path

import pytest

from pipeline.cli import clean
from pipeline.pool.records import Run, read_runs
from tasks.base.checkpoint import Checkpoint


@pytest.fixture
def workdir(tmp_path):
    (tmp_path / "runs" / "locks").mkdir(parents=True)
    return tmp_path / "runs"


def name(label):
    return f"{label}-{'0' * 16}"


def publish(workdir, label, *inputs):
    checkpoint = Checkpoint(workdir, name(label))
    with checkpoint.drafting() as draft:
        metrics = {"default": "mule", "systems": {"mule": {"micro_f": 0.625}}}
        (draft / "metrics.json").write_text(json.dumps(metrics))
        (draft / "weights").write_bytes(bytes(100_000))
        checkpoint.publish(draft, {"inputs": list(map(name, inputs))})
    return checkpoint


def record(workdir, labels, started, goal="FullRun", **outcome):
    names = list(map(name, labels))
    run = Run(workdir, goal, {"corpus": "my dump"}, "latest", names[-1], names, started, **outcome)
    run.save()
    return run


def finish(workdir, label, started):
    """A finished run of its own ``svm`` stage over shared tokens."""
    publish(workdir, "tokens")
    publish(workdir, f"svm-{label}", "tokens")
    publish(workdir, label, f"svm-{label}")
    (workdir / "latest").unlink(missing_ok=True)
    (workdir / "latest").symlink_to(f"checkpoints/{name(label)}")
    return record(workdir, ["tokens", f"svm-{label}", label], started, finished=started + 1)


def left(workdir):
    return {path.name[:-17] for path in workdir.glob("checkpoints/*")}


def test_status_shows_what_is_done_running_and_failed(meshline, workdir):
    finish(workdir, "first", 1)
    record(workdir, ["tokens", "cnn", "second"], 2, error="No disk.", failed_stage=name("cnn"))
    third = record(workdir, ["tokens", "llda", "third"], 3)
    with third.running(), Checkpoint(workdir, name("llda")).claimed():
        running, failed, done = meshline("status").out.split("\n\n")
    assert running.startswith("running  FullRun --corpus 'my dump'\n")
    assert running.endswith("stages   1 done, 1 running, 1 waiting\n  running  llda")
    assert "failed   cnn\n  cause    No disk.\n  next     luigi --module pipeline FullRun" in failed
    assert done.endswith(f"result   {workdir}/latest\n  micro-F  0.625 (mule)\n")
    assert "done     tokens" in meshline("status", "--stages").out
    states = [run["state"] for run in json.loads(meshline("status", "-f", "json").out)["runs"]]
    assert states == ["stopped", "failed", "done"]


def test_status_notices_a_damaged_result(meshline, workdir):
    finish(workdir, "first", 1)
    (workdir / "latest" / "weights").unlink()
    assert meshline("status").out.startswith("damaged")


def test_clean_removes_only_what_no_kept_run_uses(meshline, workdir):
    finish(workdir, "old", 1)
    finish(workdir, "new", 2)
    Checkpoint(workdir, name("abandoned")).scratch.mkdir(parents=True)
    (workdir / "checkpoints" / "my notes and nothing else").mkdir()
    listed = meshline("clean", "--dry-run").out.splitlines()
    assert listed == [
        *map(name, ["abandoned", "old", "svm-old"]),
        "Would remove 3 checkpoints, 0.2 MB.",
    ]
    assert "old" in left(workdir)
    assert meshline("clean").out == "Removed 3 checkpoints, 0.2 MB.\n"
    assert left(workdir) == {"tokens", "svm-new", "new", "my notes"}
    assert not any(workdir.glob("partial/*"))
    assert [run.result for run in read_runs(workdir)] == [name("new")]
    assert meshline("clean").out == "Nothing to remove.\n"


def test_clean_keeps_running_resumable_and_linked_work(meshline, workdir):
    running = finish(workdir, "running", 1)
    finish(workdir, "bookmarked", 2)
    (workdir / "best").symlink_to(f"checkpoints/{name('bookmarked')}/weights")
    finish(workdir, "linked", 3).delete()
    publish(workdir, "cnn")
    record(workdir, ["cnn", "llda", "failed"], 4, error="Killed.")
    resumable = Checkpoint(workdir, name("llda")).scratch
    resumable.mkdir(parents=True)
    claimed, before = publish(workdir, "claimed"), left(workdir)
    with running.running(), claimed.claimed():
        assert meshline("clean").out == "Nothing to remove.\n"
    assert (left(workdir), resumable.exists()) == (before, True)
    meshline("clean")
    assert before - left(workdir) == {"running", "svm-running", "claimed"}


def test_clean_spares_a_run_that_starts_meanwhile(meshline, workdir, monkeypatch):
    finish(workdir, "old", 1)
    finish(workdir, "new", 2)
    monkeypatch.setattr(
        clean, "_bytes_freed", lambda _: record(workdir, ["svm-old", "x"], 3).started
    )
    meshline("clean")
    assert left(workdir) == {"tokens", "svm-new", "new", "svm-old"}


@pytest.mark.parametrize("command", ["status", "clean"])
def test_a_folder_that_is_no_work_folder_is_refused(meshline, command):
    other = Path("checkpoints", name("epoch"))
    other.mkdir(parents=True)
    assert meshline(command, "--workdir", ".").failed_with("No run has been started in .")
    assert other.exists()
