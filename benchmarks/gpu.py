"""The GPU path beside plain float32 eager C3D, in one run.

python benchmarks/gpu.py [--device cuda] [--width 1] [--frames 512] [--videos FOLDER]
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import torch.nn.functional as F

from fpad_bench.backbones.c3d import C3D, LAYERS
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.devices import decoding_threads
from fpad_bench.data.video.files import videos_in
from fpad_bench.data.video.frames import frame_times, stream_frames, video_duration
from fpad_bench.tools.extract import write_features

INFERENCE_TARGET, TRAINING_TARGET, EXTRACT_TARGET = 2.5, 3.0, 0.7
# The relative L2 error of conv5b against float32 without TF32.
TOLERANCE = 0.02


def plain_c3d(model: C3D) -> torch.nn.Sequential:
    layers = torch.nn.Sequential()
    for name, _, pooling in LAYERS:
        ours = model.convolutions[name]
        layer = torch.nn.Conv3d(ours.in_channels, ours.out_channels, 3, padding=1)
        layer.load_state_dict(ours.state_dict())
        layers.extend([layer, torch.nn.ReLU(inplace=True)])
        layers.extend([torch.nn.MaxPool3d(pooling)] if pooling else [])
    return layers.to(model.device)


def seconds(work: Callable[[], object], device: torch.device, repeats: int) -> float:
    """The median, after two calls to warm up."""
    times = []
    for _ in range(2 + repeats):
        began = time.perf_counter()
        work()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - began)
    return sorted(times[2:])[repeats // 2]


def compare_networks(model: C3D, count: int, repeats: int) -> None:
    frames = torch.randint(256, (1, count, 112, 112, 3), dtype=torch.uint8, device=model.device)
    plain, pixels = plain_c3d(model), model.pixels(frames).contiguous()

    def timed(forward: Callable[[], torch.Tensor]) -> tuple[float, float]:
        with torch.inference_mode():
            inference = seconds(forward, model.device, repeats)
        return inference, seconds(
            lambda: forward().square().mean().backward(), model.device, repeats
        )

    with torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=True):
        baseline = timed(lambda: plain(pixels))
    ours = timed(lambda: model.conv5b(frames))
    for index, (what, target) in enumerate(
        [("inference", INFERENCE_TARGET), ("forward and backward", TRAINING_TARGET)]
    ):
        print(
            f"{what}: {1000 * baseline[index]:.1f} ms plain, {1000 * ours[index]:.1f} ms ours, "
            f"{baseline[index] / ours[index]:.2f} times as fast (target {target})"
        )
    with torch.inference_mode():
        fast = model.conv5b(frames)
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            exact = plain(pixels)
    error = F.mse_loss(fast, exact).sqrt() / exact.square().mean().sqrt()
    print(f"relative error of conv5b: {error:.1e} (tolerance {TOLERANCE})")


def compare_extraction(model: C3D, folder: Path, repeats: int) -> None:
    """Rates are frames a second. Give several videos for each decoding thread."""
    files = {str(number): path for number, path in enumerate(videos_in(folder))}

    def decode(path: Path) -> int:
        times = frame_times(0, video_duration(path), model.fps)
        return sum(1 for _ in stream_frames(path, times, model.framing))

    began = time.perf_counter()
    with ThreadPoolExecutor(decoding_threads(model.device)) as pool:
        count = sum(pool.map(decode, files.values()))
    decoding = count / (time.perf_counter() - began)
    clips = torch.zeros(32, model.window, 112, 112, 3, dtype=torch.uint8, device=model.device)
    with torch.inference_mode():
        network = len(clips) * model.stride / seconds(lambda: model(clips), model.device, repeats)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "features")
        # The first pass lets cuDNN tune itself to each size of batch.
        write_features(model, files, out)
        shutil.rmtree(out)
        began = time.perf_counter()
        write_features(model, files, out)
        both = count / (time.perf_counter() - began)
    print(
        f"frames a second: {decoding:,.0f} decoding, {network:,.0f} model, {both:,.0f} extract, "
        f"which is {both / min(decoding, network):.0%} of the slower (target {EXTRACT_TARGET:.0%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--width", type=float, default=1)
    parser.add_argument("--frames", type=int, default=512)
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument("--videos", type=Path, help="also time `extract` on these")
    args = parser.parse_args()
    model = load_backbone(f"random-c3d,width={args.width}", args.device)
    print(torch.cuda.get_device_name(model.device) if model.device.type == "cuda" else "CPU")
    compare_networks(model, args.frames, args.repeats)
    if args.videos:
        compare_extraction(model, args.videos, args.repeats)


if __name__ == "__main__":
    main()
