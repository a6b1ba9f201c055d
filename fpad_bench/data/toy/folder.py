"""Writes `toy` as an ordinary data set folder, once."""

from pathlib import Path

import numpy as np
from filelock import FileLock

from fpad_bench.common.files import write_bytes, write_json
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import note, with_progress
from fpad_bench.data.toy.drawing import FPS, LONGEST, SHORTEST, Act, draw
from fpad_bench.data.toy.location import TOY_OPTIONS, cached_toy
from fpad_bench.data.toy.motions import CLASSES
from fpad_bench.data.video.writing import write_video

_VIDEOS_PER_CLASS = {"training": 5, "test": 3}
_FRAMES = 224
_SHORTEST_PAUSE = 6


def toy_folder() -> Path:
    """The data set's folder in the cache. The annotations come last, and mark it as whole."""
    folder = cached_toy()
    annotations = folder / "annotations" / "toy.json"
    if not annotations.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if not annotations.is_file():
                note(f"Drawing the synthetic data set toy in {folder}")
                write_json(folder / "dataset.json", TOY_OPTIONS)
                for split in Path(__file__).with_name("splits").glob("*.json"):
                    write_bytes(folder / "splits" / split.name, split.read_bytes())
                write_json(annotations, {"database": _write_videos(folder / "videos")})
    return folder


def _write_videos(folder: Path) -> dict[str, object]:
    plan = [
        (subset, label)
        for subset, count in _VIDEOS_PER_CLASS.items()
        for label in list(CLASSES) * count
    ]
    database: dict[str, object] = {}
    for number, (subset, label) in enumerate(with_progress(plan, "drawing videos")):
        name = f"toy_{number:03}"
        random = np.random.default_rng(key("toy", name))
        acts = _acts(label, random)
        write_video(folder / f"{name}.mp4", draw(acts, _FRAMES, random), FPS)
        instances = [
            {"segment": [start / FPS, (start + length) / FPS], "label": motion}
            for start, length, motion in acts
        ]
        database[name] = {"subset": subset, "duration": _FRAMES / FPS, "annotations": instances}
    return database


def _acts(label: str, random: np.random.Generator) -> list[Act]:
    """Two instances of the class and one each of two others, in any order, with pauses."""
    others = random.choice([name for name in CLASSES if name != label], 2, replace=False)
    motions = random.permutation([label, label, *others]).tolist()
    lengths = random.integers(SHORTEST, LONGEST + 1, len(motions))
    busy = lengths + _SHORTEST_PAUSE
    idle = np.sort(random.integers(_FRAMES - busy.sum() + 1, size=len(motions)))
    starts = idle + busy.cumsum() - busy + _SHORTEST_PAUSE // 2
    return list(map(Act, starts.tolist(), lengths.tolist(), motions))
