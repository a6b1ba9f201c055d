import gc
import multiprocessing
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch

from fpad_bench.backbones import devices, feeding
from fpad_bench.backbones.devices import pick_device
from fpad_bench.backbones.feeding import decoder_count, feed
from fpad_bench.common.errors import UserError

CPU, GPU = torch.device("cpu"), torch.device("cuda")
SCRIPT = """
import multiprocessing, os, torch
from fpad_bench.backbones.feeding import feed

print("started")
multiprocessing.set_start_method("spawn")
class Scaled:
    def __call__(self, item):
        return torch.tensor([3 * item, os.getpid()])
print([(int(one), bool(pid != os.getpid())) for one, pid in feed(Scaled(), [1, 2], torch.device("cpu"))])
"""  # noqa: E501


@pytest.fixture(autouse=True)
def two_decoders(monkeypatch):
    monkeypatch.setenv("FPAD_BENCH_DECODERS", "2")


def test_items_come_in_order_through_shared_memory_from_other_processes():
    random = torch.get_rng_state()
    fed = list(feed(lambda item: torch.tensor([item, os.getpid()]), range(3, 12), CPU))
    items, processes = torch.stack(fed).T.tolist()
    assert items == list(range(3, 12))
    assert len(set(processes) - {os.getpid()}) == 2
    assert all(one.is_shared() for one in fed)
    assert torch.equal(torch.get_rng_state(), random)


def test_workers_stay_a_few_items_ahead_and_end_with_an_error(tmp_path):
    def read(item):
        (tmp_path / str(item)).touch()
        if item == 3:
            raise UserError("three")

    before = set(multiprocessing.active_children())
    with pytest.raises(UserError, match=r"^three$"):
        list(feed(read, range(99), CPU))
    assert set(multiprocessing.active_children()) <= before
    assert len(list(tmp_path.iterdir())) <= 4 + 2 * 2


def test_a_worker_frees_none_of_its_parents_objects(tmp_path):
    class Garbage:
        def __del__(self):
            (tmp_path / str(os.getpid())).touch()

    gc.collect()
    gc.disable()
    try:
        cycle = Garbage()
        cycle.own = cycle
        del cycle
        list(feed(lambda _: gc.collect(), range(2), CPU))
    finally:
        gc.enable()
    gc.collect()
    assert [path.name for path in tmp_path.iterdir()] == [str(os.getpid())]


def test_spawned_workers_need_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(Path(feeding.__file__).parents[2])}
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, env=environment
    )
    assert done.stdout.splitlines() == ["started", "[(3, True), (6, True)]"], done.stderr


def test_how_many_decoders(monkeypatch, tmp_path):
    monkeypatch.setattr(feeding, "_SHARED_MEMORY", tmp_path / "absent")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    assert decoder_count(GPU, 99) == 2
    monkeypatch.setenv("FPAD_BENCH_DECODERS", "many")
    with pytest.raises(UserError, match="must be a number"):
        decoder_count(CPU, 99)
    monkeypatch.delenv("FPAD_BENCH_DECODERS")
    assert [decoder_count(GPU, items) for items in (0, 1, 5, 99)] == [0, 0, 5, 15]
    assert [decoder_count(CPU, items) for items in (9, 99)] == [0, 4]
    with monkeypatch.context() as patch:
        patch.setattr(feeding, "_SHARED_MEMORY", tmp_path)
        patch.setattr(feeding, "_PIECE_BYTES", 1 << 60)
        assert decoder_count(GPU, 99) == 0
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert decoder_count(GPU, 99) == 0


def test_auto_keeps_a_small_network_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "empty", lambda _, device: type("Made", (), {"device": device}))
    assert [pick_device("auto", is_small) for is_small in (True, False)] == ["cpu", "cuda"]
    assert pick_device("cuda:1", is_small=True) == "cuda:1"


def test_a_gpu_is_made_repeatable_for_the_block_alone(monkeypatch):
    def flags():
        return torch.backends.cudnn.benchmark, torch.are_deterministic_algorithms_enabled()

    monkeypatch.setattr(devices, "made_current", nullcontext)
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    with devices.repeatable(GPU):
        assert flags() == (False, True)
    assert flags() == (True, False)
