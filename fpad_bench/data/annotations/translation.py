"""Turns a file's own times into seconds, and its class ids into names."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fpad_bench.common.progress import note
from fpad_bench.data.annotations.parsed import Parsed
from fpad_bench.data.dialect import Dialect, per_second
from fpad_bench.data.records import Instance, Video
from fpad_bench.data.tables.class_lists import ID, ClassList, class_list_of, read_class_ids

Files = dict[Path, Parsed]


def in_seconds(files: Files, dialect: Dialect) -> Files:
    """A video's frame rate is the dialect's, or else the one that any of the files gives."""
    rates = {v.id: v.fps for parsed in files.values() for v in parsed.videos if v.fps}

    def converted(path: Path, video: Video, time_unit: str, duration_unit: str) -> Video:
        fps, place = dialect.fps or rates.get(video.id), f"{path}, video {video.id}"
        scale = per_second(time_unit, fps, place) if video.instances else 1
        return video._replace(
            duration=video.duration and video.duration / per_second(duration_unit, fps, place),
            instances=tuple(
                Instance(s / scale, e / scale, label) for s, e, label in video.instances
            ),
            fps=rates.get(video.id) or fps,
        )

    result = dict(files)
    for path, parsed in files.items():
        units = parsed.time_unit or "seconds", parsed.duration_unit or _duration_unit(path, parsed)
        if dialect.fps or units != ("seconds", "seconds"):
            videos = [converted(path, video, *units) for video in parsed.videos]
            result[path] = replace(parsed, videos=videos)
    return result


def _duration_unit(path: Path, parsed: Parsed) -> str:
    """Seconds, unless the durations fit the times as they are written."""
    if parsed.time_unit in (None, "seconds"):
        return "seconds"
    shares = [i.end / v.duration for v in parsed.videos if v.duration for i in v.instances]
    # Times in minutes fit any duration in seconds, but fill only a sixtieth of it.
    is_tiny = not shares or (parsed.time_unit == "minutes" and max(shares) < 0.05)
    if is_tiny or sum(share > 1.05 for share in shares) > len(shares) / 10:
        return "seconds"
    note(f"{path}: reading the durations as {parsed.time_unit}, like the times.")
    return parsed.time_unit or "seconds"


def find_class_list(files: Files, dialect: Dialect) -> ClassList | None:
    """The dialect's, or else the one that a data set ships with its files of class ids."""
    if dialect.class_names is not None:
        return class_list_of(dialect)
    shipped = {
        found
        for path, parsed in files.items()
        if parsed.class_list and parsed.instances and all(map(ID.fullmatch, labels_in(parsed)))
        for found in path.parent.glob(parsed.class_list)
        if found.suffix.lower() in (".txt", ".csv", ".tsv") and not found.name.startswith(".")
    }
    if len(shipped) != 1:
        return None
    path = shipped.pop()
    note(f"Taking the class names from {path}.")
    return read_class_ids(path, dialect.class_column)


def relabelled(video: Video, names: Mapping[str, str]) -> Video:
    instances = (Instance(s, e, names.get(label, label)) for s, e, label in video.instances)
    return video._replace(instances=tuple(instances))


def labels_in(parsed: Parsed) -> set[str]:
    return {instance.label for video in parsed.videos for instance in video.instances}
