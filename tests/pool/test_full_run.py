"""The quick profile on the invented corpus, disturbed in each way that a cluster disturbs it."""

import gzip
import os
import shlex
import shutil
import signal
import subprocess

import pytest

from cluster.invented_inputs import write_inputs
from cluster.outcome import outcome
from tests import invented
from tests.pool.lab import flip_a_byte

# Late stages, which a test removes from a copy of the undisturbed run to have them built again.
LATE = ("mule-macro-test", "scores", "model", "report", "results")
HELD = "mule-macro-test-"


@pytest.fixture
def goal(lab):
    return "FullRun", *write_inputs(lab.folder)


@pytest.fixture
def finished(lab, goal, undisturbed):
    shutil.copytree(undisturbed.workdir, lab.workdir, symlinks=True)
    return goal


@pytest.fixture
def nearly_done(lab, finished):
    (lab.workdir / "latest").unlink()
    for label in LATE:
        shutil.rmtree(lab.checkpoint(label))
    return finished


@pytest.fixture
def ends_as_undisturbed(lab, undisturbed):
    def check(*workers):
        for worker in workers:
            assert worker.succeeds().out == (lab.workdir / "latest" / "scores.txt").read_text()
        assert outcome(lab.workdir) == outcome(undisturbed.workdir)

    return check


def with_settings(lab, text):
    (lab.folder / "mine.toml").write_text(f'extends = "quick"\n{text}')
    return "--config", "mine.toml"


def test_a_run_leaves_its_results_and_a_rerun_builds_nothing(lab, finished, ends_as_undisturbed):
    ends_as_undisturbed(lab.luigi(*finished))
    assert lab.built() == []
    left = {path.name for path in (lab.workdir / "latest").iterdir()}
    assert left >= {"metrics.json", "predictions.parquet", "report.html", "model"}


def test_a_killed_task_is_run_again(lab, nearly_done, ends_as_undisturbed):
    worker = lab.luigi(*nearly_done, HOLD=HELD)
    os.kill(lab.held(worker)[0], signal.SIGKILL)
    ends_as_undisturbed(worker)
    assert sorted(lab.built()) == sorted(LATE)


def test_after_sigkill_and_slurms_sigterm_no_stage_is_repeated(
    lab, goal, undisturbed, ends_as_undisturbed
):
    for number, label in ((signal.SIGKILL, "features-"), (signal.SIGTERM, "metalabeler-test-")):
        worker = lab.luigi(*goal, "--workers", 1, HOLD=label)
        lab.held(worker)
        os.killpg(worker.pid, number)
        assert worker.wait() in (-signal.SIGKILL, 128 + signal.SIGTERM)
        for mark in [lab.gate / "taken", *lab.gate.glob("*.held")]:
            mark.unlink()
    ends_as_undisturbed(lab.luigi(*goal, "--workers", 1))
    assert sorted(lab.built()) == sorted(undisturbed.built())
    assert not list(lab.workdir.glob("partial/*/*"))


def test_a_pool_outlives_a_killed_worker_and_a_killed_scheduler_with_other_shards(
    lab, goal, ends_as_undisturbed
):
    lab.configure(disconnect=5)
    scheduler = lab.scheduler()
    sharded = with_settings(lab, "shards = 2\n[linear]\nshards = 3\npredict_shards = 2")
    command = (*goal, *sharded, "--scheduler-url", scheduler.url, "--workers", 2)
    lost = lab.luigi(*command, HOLD="tokens-")
    lab.held(lost)
    heir = lab.luigi(*command, HOLD="svm-shard-3-", HOLD_ALL="")
    lost.kill()
    lab.held(heir, 2)
    scheduler.kill()
    scheduler.wait()
    lab.scheduler(scheduler.port)
    lab.open_gate()
    ends_as_undisturbed(heir)


def test_two_runs_on_one_folder_share_the_work(lab, nearly_done, ends_as_undisturbed):
    first = lab.luigi(*nearly_done, "--workers", 2, HOLD=HELD)
    lab.held(first)
    second = lab.luigi(*nearly_done, "--workers", 2)
    second.until(lambda: "waiting for another process" in second.err)
    lab.open_gate()
    ends_as_undisturbed(first, second)
    assert sorted(lab.built()) == sorted(LATE)


def test_two_copies_of_a_task_finish_together(lab, nearly_done, ends_as_undisturbed):
    first = lab.luigi(*nearly_done, "--workers", 2, HOLD=HELD, HOLD_ALL="")
    lab.held(first)
    # As on a file system whose locks do not reach other hosts.
    next(lab.workdir.glob(f"locks/{HELD}*")).unlink()
    second = lab.luigi(*nearly_done, "--workers", 2, HOLD=HELD, HOLD_ALL="")
    lab.held(second, 2)
    lab.open_gate()
    ends_as_undisturbed(first, second)


def test_damaged_checkpoints_are_rebuilt(lab, nearly_done, ends_as_undisturbed):
    flip_a_byte(next(lab.checkpoint("svm-test").glob("*.parquet")))
    next(lab.checkpoint("tokens").rglob("ids.npy")).write_bytes(b"")
    worker = lab.luigi(*nearly_done)
    ends_as_undisturbed(worker)
    assert "was damaged on disk" in worker.err
    assert sorted(lab.built()) == sorted([*LATE, "svm-test", "tokens"])


def test_a_full_disk_is_named_and_the_run_goes_on_given_room(lab, goal, ends_as_undisturbed):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace, to make a small disk in")
    (lab.folder / "small").mkdir()
    run = shlex.join(lab.command(*goal, "--workdir", "small"))
    script = f"mount -t tmpfs -o size=700k tmpfs small && {run}; s=$?; cp -a small runs; exit $s"
    assert "is full; free some space" in lab.start(*private, "sh", "-c", script).fails(30)
    kept = lab.built()
    ends_as_undisturbed(lab.luigi(*goal))
    assert kept
    assert not set(kept) & set(lab.built()[len(kept) :])


def test_an_input_changed_during_the_run_stops_it(lab, goal):
    worker = lab.luigi(*goal, "--workers", 1, HOLD="read-")
    lab.held(worker)
    for file in (lab.folder / "corpus").iterdir():
        invented.write_jsonl(file, invented.citations(450, seed=1))
    lab.open_gate()
    assert ".jsonl changed after the run started" in worker.fails(30)


def test_a_changed_setting_reruns_exactly_what_depends_on_it(lab, finished):
    lab.luigi(*finished, *with_settings(lab, "[selection]\nalpha = 0.2")).succeeds()
    ensembles = {label for label in lab.built() if label.startswith("mule")}
    assert ensembles >= {"mule", "mule-test", "mule-macro", "mule-macro-test"}
    later = {"record", "record-test", "scores", "model", "report", "results"}
    assert set(lab.built()) - ensembles == later


def test_a_changed_file_is_the_only_one_read_again(lab, finished):
    (lab.folder / "corpus" / "1.jsonl").touch()
    invented.write_jsonl(lab.folder / "corpus" / "2.jsonl", invented.citations(450, 1, 5000))
    lab.held(lab.luigi(*finished, HOLD="tokens-"))
    assert lab.built() == ["read-2", "corpus"]


def unlabelled(path):
    made = invented.citations(300)
    for citation in made:
        citation.mesh = []
    invented.write_jsonl(path, made)


def cut_off(path):
    whole = invented.write_jsonl(path, invented.citations(300)).read_bytes()
    path.write_bytes(gzip.compress(whole)[:-2000])


@pytest.mark.parametrize(
    ("write", "code", "words"),
    [
        (lambda path: None, 35, ["given.xml", "does not exist"]),
        (cut_off, 30, ["given.xml", "cut"]),
        (lambda path: path.write_text("<!DOCTYPE html><html></html>"), 30, ["given.xml", "web"]),
        (unlabelled, 30, ["headings"]),
        (lambda path: invented.write_jsonl(path, invented.citations(2)), 30, ["Too few"]),
    ],
)
def test_an_unusable_corpus_is_explained_in_one_line(lab, goal, write, code, words):
    write(lab.folder / "given.xml")
    line = lab.luigi(*goal, "--corpus", "given.xml").fails(code)
    assert all(word in line for word in words), line


def test_an_unknown_key_is_explained_in_one_line(lab, goal):
    line = lab.luigi(*goal, *with_settings(lab, "[linear]\nshard = 3")).fails(35)
    assert "mine.toml: unknown key linear.shard; the nearest valid one is linear.shards" in line
    assert not lab.workdir.exists()


def test_no_network_for_the_sample_is_explained_in_one_line(lab):
    offline = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "MESHLINE_CACHE": "cache"}
    assert "check the network" in lab.luigi("FullRun", "--workers", 1, **offline).fails(30)
