"""What the data set adds to a page, where it is at hand: the videos' lengths and a few frames."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note, with_progress
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.records import Video
from fpad_bench.data.video.files import find_videos
from fpad_bench.data.video.frames import Framing, read_frames, video_duration
from fpad_bench.inspection.judged import Judged
from fpad_bench.metrics.segments import Floats
from fpad_bench.results.analysis import TIOU

VIDEOS_WITH_FRAMES = 50
#: So many frames are spread evenly, so many lie in instances, and so many in false detections.
_OF_EACH_SORT = 8
_FRAMING = Framing(96)
#: Over a longer gap, seeking is quicker than decoding on.
_SEEK_SECONDS = 4


class Footage(NamedTuple):
    """By video. A frame is its time and its JPEG in base64."""

    durations: dict[str, float]
    frames: dict[str, list[tuple[float, str]]]


def footage_of(runs: Sequence[Judged], wanted: list[str], data: str | Path | None) -> Footage:
    """The page needs neither, so what is lacking gives a note and no error."""
    result, footage = runs[0].result, Footage({}, {})
    try:
        features = result.features.name if result.features else None
        dataset = load_dataset(result.dataset, data, features)
        videos = dataset.training | dataset.test
        if not _same_truth(runs[0], videos):
            raise UserError(f"{dataset.folder} has other annotations than the run had.")
        footage.durations.update({name: video.duration or 0 for name, video in videos.items()})
        has_videos = any(dataset.home("videos").glob("[!.]*"))
        files = find_videos(dataset) if wanted and (has_videos or data) else {}
    except UserError as error:
        if wanted:
            note(f"The page has no frames. {str(error).splitlines()[0]}")
        return footage
    faults = []
    for name in with_progress([name for name in wanted if name in files], "Reading frames"):
        try:
            times = _times(runs, name, video_duration(files[name]))
            footage.frames[name] = _frames(files[name], times)
        except UserError as error:
            faults.append(error)
    if faults:
        note(f"Some frames are left out: {examples(faults, 3)}")
    return footage


def _same_truth(run: Judged, videos: dict[str, Video]) -> bool:
    """Another data set of the same name would give the frames of other videos."""
    truth, record = run.record.truth, run.record
    rows = zip(truth.video.tolist(), truth.start, truth.end, run.truth_class.tolist(), strict=True)
    stated = {(record.queries[n], (start, end, record.classes[c])) for n, start, end, c in rows}
    return stated <= {(name, one) for name, video in videos.items() for one in video.instances}


def _times(runs: Sequence[Judged], video: str, duration: float) -> Floats:
    in_video = np.array(runs[0].record.queries) == video
    truth = runs[0].record.truth
    middles = np.unique(((truth.start + truth.end) / 2)[in_video[truth.video]])
    spread = (np.arange(_OF_EACH_SORT) + 0.5) / _OF_EACH_SORT
    times = [spread * duration, middles[:: len(middles) // (_OF_EACH_SORT + 1) + 1][:_OF_EACH_SORT]]
    for run in runs:
        found = run.matched.found
        false = np.flatnonzero(run.is_top & in_video[found.video] & (run.kinds[TIOU] > 0))
        worst = false[np.argsort(run.depth[false])[: _OF_EACH_SORT // len(runs)]]
        times.append((found.start[worst] + found.end[worst]) / 2)
    return np.unique(np.concatenate(times).clip(0, duration).round(1))


def _frames(path: Path, times: Floats) -> list[tuple[float, str]]:
    stretches = np.split(times, np.flatnonzero(np.diff(times) > _SEEK_SECONDS) + 1)
    pictures = (picture for part in stretches for picture in read_frames(path, part, _FRAMING))
    return list(zip(times.tolist(), map(_jpeg, pictures), strict=True))


def _jpeg(picture: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "jpeg", quality=70, optimize=True)
    return base64.b64encode(file.getvalue()).decode()
