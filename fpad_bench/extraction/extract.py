"""Videos to a feature folder that says what its backbone was trained on."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.lineage import declared_lineage, feature_card, write_own_classes
from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import atomic_path, check_writable, write_json
from fpad_bench.common.progress import note, with_progress
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.card import CARD_FILE, FeatureCard
from fpad_bench.data.video.container import video_duration
from fpad_bench.data.video.files import find_videos
from fpad_bench.data.video.hashes import file_hashes

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

#: Beside the features: the SHA-256 of the video that each file was made from.
HASHES_FILE = "videos.json"
# How far a GPU's row may lie from a CPU's, relative to its length.
_PRECISION = 0.03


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
    """Write features of all the data set's videos. A second call does only what has changed.

    Args:
        dataset: The data set, whose videos are in its `videos` folder.
        backbone: A C3D checkpoint, `xclip`, `dinov2`, `siglip`, a hub model or its folder, or
            `random-c3d`. Options follow after commas, as in `xclip,stride=8`.
        data: The data root. By default $FPAD_BENCH_DATA, or else your data folder.
        out: The feature folder. By default the data set's `features/<backbone>`.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        pretrained_on: All that the backbone was trained on, where that is not known: built-in
            vocabularies, paths of class lists, `web` or `none`. It adds to what is known.

    Returns:
        The folder, its card, and what became of the videos.
    """
    loaded = load_dataset(dataset, data)
    files = find_videos(loaded)
    name = re.sub(r"[^\w-]+", "-", Path(backbone).name.replace(".safetensors", "")).strip("-")
    folder = Path(out or loaded.folder / "features" / name).expanduser()
    model = load_backbone(backbone, device)
    if isinstance(pretrained_on, str | Path):
        pretrained_on = [pretrained_on]
    if pretrained_on:
        model.pretrained_on = declared_lineage(model.pretrained_on, pretrained_on)
    result = Extraction(str(folder), _claim(folder, model, keeps_lineage=not pretrained_on))
    result.missing = len(loaded.training) + len(loaded.test) - len(files)

    targets = {video: folder / f"{video}.npy" for video in files}
    readable = {video: path for video, path in files.items() if os.access(path, os.R_OK)}
    _remove_stale(model, readable, targets, folder / HASHES_FILE)
    left = [video for video in files if not targets[video].is_file()]
    faults = write_features(model, {targets[video]: files[video] for video in left})
    result.damaged = {video: faults[targets[video]] for video in left if targets[video] in faults}
    result.kept, result.written = len(files) - len(left), len(left) - len(faults)
    return result


def write_features(backbone: "Backbone", videos: Mapping[Path, Path]) -> dict[Path, str]:
    """Write each .npy file from its video. Gives the reason for each that could not be made."""
    from fpad_bench.backbones.windows import row_count, video_features

    counts, faults = {}, {}
    for target, video in with_progress(videos.items(), "Checking videos"):
        try:
            counts[target] = row_count(backbone, video_duration(video))
        except UserError as error:
            faults[target] = str(error)
    features = video_features(backbone, [(videos[one], count) for one, count in counts.items()])
    for (target, count), blocks in zip(counts.items(), features, strict=True):
        try:
            _write_blocks(target, count, blocks)
        except UserError as error:
            faults[target] = str(error)
    return faults


def _write_blocks(target: Path, count: int, blocks: Iterator[np.ndarray]) -> None:
    with atomic_path(target) as scratch, scratch.open("wb") as file:
        for rows in blocks:
            if not file.tell():
                header = np.lib.format.header_data_from_array_1_0(rows)
                np.lib.format.write_array_header_1_0(
                    file, header | {"shape": (count, rows.shape[1])}
                )
            file.write(rows.tobytes())


def _claim(folder: Path, backbone: "Backbone", keeps_lineage: bool) -> FeatureCard:
    """Write the card. Features of two backbones, or on two grids, must never share a folder."""
    check_writable(folder)
    path = folder / CARD_FILE
    earlier = read_json(path, FeatureCard) if path.is_file() else None
    if earlier:
        # A folder goes on being scaled as it was begun.
        backbone.resample = earlier.details.get("resample")
    card = feature_card(backbone, earlier.pretrained_on if earlier and keeps_lineage else None)
    if any(folder.glob("[!.]*")) and (earlier is None or _settings(earlier) != _settings(card)):
        raise UserError(
            f"{folder}: holds other files, or features of other weights or settings. "
            "Give another folder with --out."
        )
    if card != earlier:
        write_json(path, card)
    if not (earlier and keeps_lineage):
        write_own_classes(backbone, folder)
    return card


def _settings(card: FeatureCard) -> tuple[object, ...]:
    made_by = card.details.get("weights"), card.details.get("framing")
    return *made_by, card.stride_frames, card.window_frames, card.fps


def _remove_stale(
    backbone: "Backbone", files: Mapping[str, Path], targets: Mapping[str, Path], record: Path
) -> None:
    """Afterwards, and wherever extraction stops, each file there is of the recorded video."""
    recorded = read_json(record, dict[str, str]) if record.is_file() else {}
    hashes = dict(zip(files, file_hashes(list(files.values())), strict=True))

    def is_current(video: str) -> bool:
        if video in recorded:
            return recorded[video] == hashes[video]
        return _is_made_from(backbone, files[video], targets[video])

    done = [video for video in files if targets[video].is_file()]
    if stale := [one for one in with_progress(done, "Checking features") if not is_current(one)]:
        note(f"Extracting again, since their videos may have changed: {examples(stale)}.")
    for video in stale:
        targets[video].unlink()
    if recorded | hashes != recorded:
        write_json(record, recorded | hashes)


def _is_made_from(backbone: "Backbone", video: Path, target: Path) -> bool:
    """For features with no recorded hash: the video is untouched since, and a row is the same."""
    from fpad_bench.backbones.windows import one_row, row_count

    stat = video.stat()
    if max(stat.st_mtime_ns, stat.st_ctime_ns) > target.stat().st_mtime_ns:
        return False
    with suppress(UserError, ValueError, EOFError):
        rows = np.load(target, mmap_mode="r")
        if len(rows) == row_count(backbone, video_duration(video)):
            again = one_row(backbone, video, len(rows) // 2)
            error = np.linalg.norm(again - rows[len(rows) // 2])
            return bool(error <= _PRECISION * np.linalg.norm(again))
    return False
