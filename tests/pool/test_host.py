import luigi
import pytest

from pipeline.pool import host
from pipeline.pool.config import packaged_defaults, scheduler_url
from tasks.runtime import machine

GB = 1 << 30


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch, tmp_path):
    for module in (machine, host):
        monkeypatch.setattr(module, "allowed_cores", lambda: list(range(8)))
        monkeypatch.setattr(module, "host_memory", lambda: 64 * GB)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"):
        monkeypatch.delenv(name, raising=False)
    with packaged_defaults():
        yield


@pytest.mark.parametrize(
    ("variables", "tasks"),
    [
        ({}, 8),
        ({"SLURM_CPUS_PER_TASK": "3"}, 3),
        ({"SLURM_MEM_PER_NODE": "8192"}, 4),
        ({"SLURM_MEM_PER_NODE": "0"}, 8),
        ({"SLURM_MEM_PER_NODE": "100"}, 1),
        ({"SLURM_CPUS_PER_TASK": "4", "SLURM_MEM_PER_CPU": "1024"}, 2),
    ],
)
def test_tasks_at_once_follow_slurms_allocation(monkeypatch, variables, tasks):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert host.tasks_that_fit() == tasks


def test_a_limit_on_any_enclosing_control_group_counts(tmp_path):
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    (tmp_path / "job" / "step").mkdir(parents=True)
    (tmp_path / "job" / "memory.max").write_text(f"{6 * GB}\n")
    (tmp_path / "job" / "step" / "memory.max").write_text("max\n")
    (tmp_path / "cpu.max").write_text("450000 100000\n")
    assert (machine.usable_cores(), machine.usable_memory()) == (5, 6 * GB)


def test_workers_on_one_host_share_its_cores(tmp_path):
    one, other = host.Host(tmp_path), host.Host(tmp_path)
    slots = [each.take_core(8) for each in (one, other) * 4]
    assert all(slots)
    assert other.take_core(8) is None
    slots.pop(0).release()
    slots += [other.take_core(8), other.take_core(9)]
    for slot in slots:
        slot.release()


def test_workers_on_one_host_share_its_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(host, "host_memory", lambda: 2 * GB)
    slot = host.Host(tmp_path).take_core(1)
    assert host.Host(tmp_path).take_core(1) is None
    slot.release()


def test_two_jobs_device_0_may_be_different_cards(tmp_path, monkeypatch):
    tool = tmp_path / "nvidia-smi"
    tool.write_text('#!/bin/sh\necho "0, $CARD"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(host, "card_works", lambda device: True)
    taken = []
    for card in ("GPU-aaaa", "GPU-bbbb", "GPU-aaaa"):
        monkeypatch.setenv("CARD", card)
        taken.append(host.Host(tmp_path).take_gpu())
    assert [gpu and gpu.device for gpu in taken] == ["0", "0", None]
    for gpu in taken[:2]:
        gpu.lock.release()


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ({"scheduler_host": "head"}, "http://head:8082"),
        ({"scheduler_port": 9000}, "http://localhost:9000"),
        ({"scheduler_url": "head:9000"}, "http://head:9000"),
        ({"scheduler_url": "https://head/luigi"}, "https://head/luigi"),
        ({"scheduler_host": "head", "local_scheduler": True}, None),
        ({}, None),
    ],
)
def test_any_part_of_an_address_names_a_scheduler(given, used):
    assert scheduler_url(luigi.interface.core(**given)) == used
