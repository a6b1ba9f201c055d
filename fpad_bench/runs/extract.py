"""Videos to a feature folder that says what its backbone was trained on."""

import os
import re
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import atomic_path, write_bytes, write_json
from fpad_bench.common.progress import track
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.card import CARD_FILE, FeatureCard
from fpad_bench.data.video import video_duration
from fpad_bench.data.video_files import find_videos

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

_OWN_CLASSES_FILE = "pretraining_classes.txt"
_MOST_DECODERS = 16


class Extraction(msgspec.Struct):
    """`kept` videos had their features already; `damaged` gives the reason for each video."""

    folder: str
    card: FeatureCard
    written: int = 0
    kept: int = 0
    missing: int = 0
    damaged: dict[str, str] = {}


def extract(
    dataset: str,
    backbone: str | Path,
    *,
    data: str | Path | None = None,
    out: str | Path | None = None,
    fps: float | None = None,
    stride: int | None = None,
    device: str = "auto",
) -> Extraction:
    """Write features of all the data set's videos; a second call does only what is left.

    `fps`, and `stride` in frames, default to the backbone's own.
    """
    loaded = load_dataset(dataset, data)
    files = find_videos(loaded)
    model = load_backbone(backbone, device, fps=fps, stride=stride)
    name = re.sub(r"[^\w.-]+", "-", Path(backbone).name.removesuffix(".safetensors"))
    result = write_features(model, files, Path(out or loaded.folder / "features" / name))
    result.missing = len(loaded.training) + len(loaded.test) - len(files)
    return result


def feature_card(backbone: "Backbone") -> FeatureCard:
    lineage = backbone.pretrained_on
    return FeatureCard(
        backbone=backbone.name,
        pretrained_on=[one if isinstance(one, str) else _OWN_CLASSES_FILE for one in lineage],
        stride_frames=float(backbone.stride),
        window_frames=float(backbone.window),
        fps=float(backbone.fps),
        details={"weights": backbone.digest(), "framing": list(backbone.framing)},
    )


def write_features(backbone: "Backbone", files: Mapping[str, Path], folder: Path) -> Extraction:
    result = Extraction(str(folder), feature_card(backbone))
    _claim(folder, result.card)
    own = [
        name for one in backbone.pretrained_on if not isinstance(one, str) for name in one.classes
    ]
    if own:
        write_bytes(folder / _OWN_CLASSES_FILE, "".join(f"{name}\n" for name in own).encode())
    targets = {video: folder / f"{video}.npy" for video in files}
    left = [video for video in files if not _is_newer(targets[video], files[video])]
    result.kept = len(files) - len(left)
    stopped = threading.Event()
    # One decoder is far slower than a GPU; on a CPU the network needs the cores itself.
    decoders = min(os.cpu_count() or 1, _MOST_DECODERS) if backbone.device.type == "cuda" else 1
    with ThreadPoolExecutor(decoders) as pool:
        jobs = {
            video: pool.submit(_write_rows, backbone, files[video], targets[video], stopped)
            for video in left
        }
        try:
            for video, job in track(jobs.items(), "Extracting"):
                try:
                    job.result()
                    result.written += 1
                except UserError as error:
                    result.damaged[video] = str(error)
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    return result


def _claim(folder: Path, card: FeatureCard) -> None:
    """Features of two backbones, or on two grids, must never share a folder."""
    path = folder / CARD_FILE
    if not any(folder.glob("[!.]*")):
        write_json(path, card)
    elif not path.is_file() or read_json(path, FeatureCard) != card:
        raise UserError(
            f"{folder}: holds other files, or features of other weights or settings. "
            "Give another folder with --out."
        )


def _is_newer(target: Path, video: Path) -> bool:
    return target.is_file() and target.stat().st_mtime >= video.stat().st_mtime


def _write_rows(backbone: "Backbone", video: Path, target: Path, stopped: threading.Event) -> None:
    from fpad_bench.backbones.windows import row_count, window_features

    duration = video_duration(video)
    with atomic_path(target) as scratch, scratch.open("wb") as file:
        for rows in window_features(backbone, video, duration):
            if stopped.is_set():
                raise InterruptedError
            if not file.tell():
                shape = row_count(backbone, duration), rows.shape[1]
                header = np.lib.format.header_data_from_array_1_0(rows) | {"shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(rows.tobytes())
