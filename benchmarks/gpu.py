"""Measure the GPU path against its targets, on synthetic videos that this script makes.

python benchmarks/gpu.py [TARGET ...] [--device cuda] [--tiny]

Each target stands alone. The figures to reach are for an H100 with 16 cores. With --tiny, all is
scaled down to check the script on a CPU, and the figures mean nothing.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import torch

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.c3d import C3D, LAYERS, SPORTS1M_FRAMING
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.devices import pick_device, repeatable
from fpad_bench.backbones.feeding import DECODERS_VARIABLE, decoder_count
from fpad_bench.common.files import write_json
from fpad_bench.extraction.extract import extract, write_features
from fpad_bench.methods.fpad.method import FPAD
from fpad_bench.methods.method import Setup
from fpad_bench.runs.job import Job, prepare
from fpad_bench.runs.run import run
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.testing import Tester
from fpad_bench.runs.training import training_set
from fpad_bench.splits.split import Recipe, Split

FPS = 25
# The relative L2 error of conv5b against float32 without TF32.
TOLERANCE = 0.02


class Scale(NamedTuple):
    backbone: str
    #: In each of the two subsets.
    videos: int
    seconds: int
    ways: int
    buffer_frames: int
    repeats: int


FULL = Scale("random-c3d", 60, 200, 5, 512, 200)
TINY = Scale("random-c3d,width=0.02", 4, 4, 2, 32, 2)


class Bench:
    def __init__(self, scale: Scale, device: torch.device, root: Path) -> None:
        self.scale, self.device, self.root = scale, device, root

    @cached_property
    def videos(self) -> list[Path]:
        """Writes the data set. Each video holds two base and two novel instances."""
        scale, folder = self.scale, self.root / "made"
        base, novel = ([f"{side}{n}" for n in range(scale.ways)] for side in ("base", "novel"))
        write_footage(self.root / "footage.mp4", scale.seconds)
        (folder / "videos").mkdir(parents=True)
        database, length = {}, min(scale.seconds / 5, 5)
        for number in range(2 * scale.videos):
            labels = [names[(number + n) % scale.ways] for names in (base, novel) for n in (0, 1)]
            starts = np.linspace(0, scale.seconds, 4, endpoint=False).tolist()
            database[f"video{number}"] = {
                "subset": "training" if number < scale.videos else "test",
                "duration": scale.seconds,
                "annotations": [
                    {"label": label, "segment": [start, start + length]}
                    for label, start in zip(labels, starts, strict=True)
                ],
            }
            shutil.copy(self.root / "footage.mp4", folder / "videos" / f"video{number}.mp4")
        write_json(folder / "annotations" / "made.json", {"database": database})
        write_json(folder / "dataset.json", {"synthetic": True})
        recipe = Recipe("imported", 0, scale.ways)
        split = Split(dataset="made", name="own", base=base, novel=novel, recipe=recipe)
        write_json(self.root / "own.json", split.sealed())
        return sorted((folder / "videos").iterdir())

    def job(self, **settings: object) -> Job:
        """`fpad` with THUMOS14's config, and as there about five episodes for each test video."""
        scale = self.scale
        spec = RunSpec(
            model="fpad",
            dataset="made",
            data=self.root,
            split=self.root / "own.json",
            ways=scale.ways,
            episodes=5 * len(self.videos) // 2,
            backbone=scale.backbone,
            settings={"buffer_cells": scale.buffer_frames // 8, "pretraining_share": 0} | settings,
        )
        return prepare(spec)

    @property
    def setup(self) -> Setup:
        return Setup(str(self.device), backbone=self.scale.backbone)

    def clock(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()

    def seconds(self, work: Callable[[], object], repeats: int = 1, warm_up: int = 0) -> float:
        for _ in range(warm_up):
            work()
        began = self.clock()
        for _ in range(repeats):
            work()
        return (self.clock() - began) / repeats


def write_footage(path: Path, seconds: int) -> None:
    """320 × 180 H.264 at 30 fps, with x264's usual key frames: a panning, flickering texture."""
    random = np.random.default_rng(0)
    texture = random.integers(40, 200, (45, 80, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    grain = random.integers(12, size=(7, 180, 320, 1), dtype=np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast", "b": "400k"})
        stream.width, stream.height = 320, 180
        for index in range(30 * seconds):
            picture = np.roll(texture, (index // 2, index), (0, 1)) + grain[index % len(grain)]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def plain_c3d(model: C3D) -> torch.nn.Sequential:
    layers = torch.nn.Sequential()
    for name, _, pooling in LAYERS:
        ours = model.convolutions[name]
        layer = torch.nn.Conv3d(ours.in_channels, ours.out_channels, 3, padding=1)
        layer.load_state_dict(ours.state_dict())
        layers.extend([layer, torch.nn.ReLU(inplace=True)])
        layers.extend([torch.nn.MaxPool3d(pooling)] if pooling else [])
    return layers.to(model.device)


def compare_c3d(bench: Bench, training: bool, target: float) -> None:
    model, scale = load_backbone(bench.scale.backbone, str(bench.device)), bench.scale
    shape = 1, scale.buffer_frames, 112, 112, 3
    frames = torch.randint(256, shape, dtype=torch.uint8, device=bench.device)
    plain, pixels = plain_c3d(model), model.pixels(frames).contiguous()
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        exact = plain(pixels)

    def milliseconds(forward: Callable[[], torch.Tensor]) -> float:
        work = (lambda: forward().square().mean().backward()) if training else forward
        return 1000 * bench.seconds(work, scale.repeats, warm_up=2)

    def outcome() -> torch.Tensor:
        output, weight = model.conv5b(frames), model.convolutions["conv1"].weight
        return torch.autograd.grad(output.square().mean(), weight)[0] if training else output

    with torch.inference_mode(not training):
        baseline = milliseconds(lambda: plain(pixels))
        print(f"float32 eager: {baseline:.1f} ms")
        for name, calls in (("short jobs", 0), ("long jobs, compiled on a GPU", 10**12)):
            model.plan(calls)
            with repeatable(bench.device):
                first = bench.seconds(lambda: model.conv5b(frames))
                ours = milliseconds(lambda: model.conv5b(frames))
                error = (model.conv5b(frames).detach() - exact).norm() / exact.norm()
                twice = outcome(), outcome()
            print(
                f"{name}: {ours:.1f} ms, {baseline / ours:.2f} times as fast (target {target}); "
                f"first call {first:.1f} s; error {error:.1e} (tolerance {TOLERANCE}); "
                f"repeats exactly: {torch.equal(*twice)}"
            )
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            tuned = milliseconds(lambda: model.conv5b(frames))
        print(f"for comparison, with kernels that are timed and need not repeat: {tuned:.1f} ms")


class Free(Backbone):
    """Takes C3D's frames, and costs nothing."""

    framing, window, stride, fps = SPORTS1M_FRAMING, C3D.window, C3D.stride, FPS

    def __init__(self) -> None:
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(()))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.scale * clips[:, :, 0, 0].flatten(1)


def decoding(bench: Bench) -> None:
    """The main process's own time bounds the rate that any number of decoders can reach."""
    model, cores, outputs = Free().to(bench.device), os.cpu_count() or 1, set()
    # Idle threads of torch spin, and would take the decoders' cores.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for decoders in sorted({0, 1, 2, *(n for n in (4, 8, 16) if n <= cores)}):
        os.environ[DECODERS_VARIABLE] = str(decoders)
        chosen = bench.videos[: 4 * max(decoders, 2)]
        videos = {bench.root / "rows" / f"{path.stem}.npy": path for path in chosen}
        began, busy = bench.clock(), time.process_time()
        assert not write_features(model, videos)
        frames = len(videos) * bench.scale.seconds * FPS
        rate, bound = frames / (bench.clock() - began), frames / (time.process_time() - busy)
        print(f"{decoders} decoders: {rate:,.0f} frames a second; main process alone {bound:,.0f}")
        outputs |= {path.read_bytes() for path in videos}
    del os.environ[DECODERS_VARIABLE]
    torch.set_num_threads(threads)
    print("equal outputs:", len(outputs) == 1)


def extraction(bench: Bench) -> None:
    frames = len(bench.videos) * bench.scale.seconds * FPS
    options = {"data": bench.root, "device": str(bench.device)}
    began = bench.clock()
    assert extract("made", bench.scale.backbone, **options).written == len(bench.videos)
    seconds = bench.clock() - began
    print(f"{frames / seconds:,.0f} frames a second, with all set-up (target 20,000)")


def testing(bench: Bench) -> None:
    job = bench.job()
    episodes, method = job.workload.episodes, FPAD(job.settings, bench.setup)
    frames = len(set(episodes.queries)) * bench.scale.seconds * FPS
    seconds = bench.seconds(Tester(method, episodes, job.workload.inputs.source).predict)
    print(f"{frames / seconds:,.0f} query frames a second, with all episodes (target 20,000)")


def training_step(bench: Bench) -> None:
    """Steps of the full-length training, once C3D is compiled and the supports are stored."""
    job, steps, clocks = bench.job(), bench.scale.repeats, []

    class Stopped(FPAD):
        def losses(self, batch, step):
            if step in (steps, 3 * steps):
                clocks.append(bench.clock())
            if step == 3 * steps:
                raise InterruptedError
            return super().losses(batch, step)

    with suppress(InterruptedError):
        Stopped(job.settings, bench.setup).train(training_set(job))
    print(f"{1000 * (clocks[1] - clocks[0]) / (2 * steps):.1f} ms a step (target 45)")


def repeating(bench: Bench) -> None:
    job, outcomes = bench.job(steps=bench.scale.repeats, learning_rate=1e-5), []
    for _ in range(2):
        method = FPAD(job.settings, bench.setup)
        method.train(training_set(job))
        tester = Tester(method, job.workload.episodes, job.workload.inputs.source)
        outcomes.append([*method.state().values(), tester.from_scratch(0)])
    print("two runs give equal weights and detections:", all(map(np.array_equal, *outcomes)))


def auto_device(bench: Bench) -> None:
    options = {"queries": "training", "out": bench.root, "retrain": True}
    options |= {"episodes": 5 * bench.scale.repeats, "settings": {"steps": bench.scale.repeats}}
    for device in ("cpu", "auto", str(bench.device)):
        times = run(
            "dense", "thumos14", features="reference", device=device, **options
        ).result.times
        print(f"dense with {device}: {times.training + times.testing:.1f} s on {times.device}")


TARGETS: dict[str, Callable[[Bench], None]] = {
    "inference": lambda bench: compare_c3d(bench, training=False, target=2.8),
    "backward": lambda bench: compare_c3d(bench, training=True, target=3.5),
    "decoding": decoding,
    "extract": extraction,
    "testing": testing,
    "step": training_step,
    "repeat": repeating,
    "auto": auto_device,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--tiny", action="store_true")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no target {min(unknown)}")
    device = pick_device(args.device)
    print(torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU", torch.__version__)
    print(f"{os.cpu_count()} cores, {decoder_count(device, 10**6)} decoders")
    with tempfile.TemporaryDirectory() as root:
        os.environ["FPAD_BENCH_CACHE"] = str(Path(root, "cache"))
        bench = Bench(TINY if args.tiny else FULL, device, Path(root))
        for name in args.targets or TARGETS:
            print(f"\n{name}", flush=True)
            TARGETS[name](bench)


if __name__ == "__main__":
    main()
