"""Videos to a feature folder that says what its backbone was trained on."""

import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.lineage import declare_lineage, feature_card, write_own_classes
from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import atomic_path, write_json
from fpad_bench.common.progress import with_progress
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.card import CARD_FILE, FeatureCard
from fpad_bench.data.video.files import find_videos
from fpad_bench.data.video.frames import video_duration

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone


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
    device: str = "auto",
    pretrained_on: str | Path | Sequence[str | Path] = (),
) -> Extraction:
    """Write features of all the data set's videos; a second call does only what is left."""
    loaded = load_dataset(dataset, data)
    files = find_videos(loaded)
    model = load_backbone(backbone, device)
    if pretrained_on:
        is_one = isinstance(pretrained_on, str | Path)
        declare_lineage(model, [pretrained_on] if is_one else pretrained_on)
    name = re.sub(r"[^\w-]+", "-", Path(backbone).name.replace(".safetensors", "")).strip("-")
    result = write_features(model, files, Path(out or loaded.folder / "features" / name))
    result.missing = len(loaded.training) + len(loaded.test) - len(files)
    return result


def write_features(backbone: "Backbone", files: Mapping[str, Path], folder: Path) -> Extraction:
    from fpad_bench.backbones.devices import decoding_threads

    result = Extraction(str(folder), feature_card(backbone))
    _claim(folder, result.card)
    write_own_classes(backbone, folder)
    targets = {video: folder / f"{video}.npy" for video in files}
    left = [video for video in files if not _is_newer(targets[video], files[video])]
    result.kept = len(files) - len(left)
    stopped = threading.Event()
    with ThreadPoolExecutor(decoding_threads(backbone.device)) as pool:
        jobs = {
            video: pool.submit(write_rows, backbone, files[video], targets[video], stopped)
            for video in left
        }
        try:
            for video, job in with_progress(jobs.items(), "Extracting"):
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


def write_rows(
    backbone: "Backbone", video: Path, target: Path, stopped: threading.Event | None = None
) -> None:
    """One video's features as a .npy file, block by block. `stopped` is for work on a thread."""
    from fpad_bench.backbones.windows import block_count, row_count, window_features

    duration = video_duration(video)
    blocks = window_features(backbone, video, duration)
    if not stopped:
        blocks = with_progress(blocks, video.name, block_count(backbone, duration))
    with atomic_path(target) as scratch, scratch.open("wb") as file:
        for rows in blocks:
            if stopped and stopped.is_set():
                raise InterruptedError
            if not file.tell():
                shape = row_count(backbone, duration), rows.shape[1]
                header = np.lib.format.header_data_from_array_1_0(rows) | {"shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(rows.tobytes())
