"""Reads one annotation file, or a folder of them, into one set of videos."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.annotations.exports.export import how_to_choose
from fpad_bench.data.annotations.exports.framewise import BACKGROUND
from fpad_bench.data.annotations.files import annotation_files, parse_files
from fpad_bench.data.annotations.parsed import Parsed
from fpad_bench.data.annotations.subsets import subset_in_name
from fpad_bench.data.annotations.text_files import CLASS_FILE
from fpad_bench.data.annotations.translation import (
    find_class_list,
    in_seconds,
    labels_in,
    relabelled,
)
from fpad_bench.data.dialect import FILE_NAME, PLAIN, Dialect
from fpad_bench.data.names import SUBSET_ROLES, label_key, subset_role
from fpad_bench.data.records import AMBIGUOUS, Video
from fpad_bench.data.tables.class_lists import ClassList
from fpad_bench.data.tally import Reason

__all__ = ["Truth", "annotation_files", "read_annotations", "read_truth"]


class Truth(NamedTuple):
    """The videos, and the account of the rows and files that they came from."""

    videos: dict[str, Video]
    #: The list that named the files' class ids, if any did.
    class_list: ClassList | None
    found: int
    left_out: Counter[Reason]
    files_read: int
    files_skipped: dict[str, str]
    #: Whether every file with instances, or the dialect, gives the unit of its times.
    is_unit_stated: bool


def read_annotations(path: str | Path, dialect: Dialect = PLAIN) -> dict[str, Video]:
    """Every video by canonical id, with its instances as the files give them, in seconds."""
    return read_truth(Path(path), dialect).videos


def read_truth(path: Path, dialect: Dialect) -> Truth:
    files, skipped = parse_files(path, dialect)
    left_out = sum((parsed.left_out for parsed in files.values()), Counter[Reason]())
    rows = left_out.total() + sum(parsed.instances for parsed in files.values())
    _check_tiers(path, files, dialect)
    found = {role for parsed in files.values() for role in parsed.roles}
    unused = {
        r: name for r, name in dialect.columns.items() if r not in found and name != FILE_NAME
    }
    if unused:
        missing = examples(f"{name!r} for the {role}" for role, name in unused.items())
        raise UserError(f"{path}: no table has the column {missing}. Check its spelling.")
    class_list = find_class_list(files, dialect)
    files = in_seconds(files, dialect)
    if class_list:
        names = class_list.names_of(set().union(*map(labels_in, files.values())), path)
        for parsed in files.values():
            parsed.videos[:] = [relabelled(video, names) for video in parsed.videos]
    left_out["background"] = sum(_drop_background(parsed) for parsed in files.values())
    videos, left_out["repeated in another file"] = _joined(path, files)
    if left_out["point event"] and not any(video.instances for video in videos.values()):
        raise UserError(f"{path}: these events have one time each, and no start and end.")
    return Truth(
        _with_one_spelling(path, videos),
        class_list,
        rows,
        +left_out,
        len(files),
        {file.relative_to(path).as_posix(): skipped[file] for file in sorted(skipped)},
        all(parsed.time_unit for parsed in files.values() if parsed.instances),
    )


def _drop_background(parsed: Parsed) -> int:
    before = parsed.instances
    for at, video in enumerate(parsed.videos if parsed.has_background else ()):
        actions = (one for one in video.instances if label_key(one.label) not in BACKGROUND)
        parsed.videos[at] = video._replace(instances=tuple(actions))
    return before - parsed.instances


def _check_tiers(path: Path, files: dict[Path, Parsed], dialect: Dialect) -> None:
    """A file that lacks the tier of the classes must not offer another in its place."""
    exports = {file: parsed.tier for file, parsed in files.items() if parsed.tier is not None}
    first_with = {label_key(tier): file for file, tier in reversed(exports.items()) if tier}
    if (wanted := dialect.columns.get("label")) and exports and not first_with:
        raise UserError(f"{path}: no tier or attribute {wanted!r} holds a class. Check its name.")
    if not wanted and len(first_with) > 1:
        tiers = [exports[file] for file in sorted(first_with.values())]
        raise UserError(f"{path}: the files have different tiers. {how_to_choose(tiers, dialect)}")


def _joined(path: Path, files: dict[Path, Parsed]) -> tuple[dict[str, Video], int]:
    """Each video once, and how many instances a second file only repeated."""
    videos: dict[str, Video] = {}
    repeated = 0
    origin: dict[str, Path] = {}
    named_subsets: dict[str, set[str]] = {}
    for source, video, named_subset in _sources(path, files):
        if video.id in videos:
            repeated += min(len(video.instances), len(videos[video.id].instances))
            video = _merged(videos[video.id], video, origin[video.id], source)
        if video.id not in videos or not videos[video.id].instances:
            origin[video.id] = source
        videos[video.id] = video
        if named_subset:
            named_subsets.setdefault(video.id, set()).add(named_subset)
    for video_id, subsets in named_subsets.items():
        if videos[video_id].subset is None:
            if len(subsets) > 1:
                raise UserError(
                    f"{path}: video {video_id} is in the files of both "
                    f"{' and '.join(sorted(subsets))}. Keep it in one subset."
                )
            videos[video_id] = videos[video_id]._replace(subset=subsets.pop())
    return videos, repeated


def _sources(root: Path, files: dict[Path, Parsed]) -> Iterator[tuple[Path, Video, str | None]]:
    """Each file's videos. The class files of one folder together count as one file."""
    by_class: dict[tuple[Path, str, str | None, str | None], Video] = {}
    for path, parsed in files.items():
        named_after_class = parsed.one_class and not CLASS_FILE.fullmatch(path.name)
        subset = _subset_of_folder(root, path)
        subset = subset or (None if named_after_class else _subset_of_file(path))
        for video in parsed.videos:
            if not parsed.one_class:
                yield path, video, subset
                continue
            stated = video.subset if named_after_class else None
            earlier = by_class.get(place := (path.parent, video.id, subset, stated))
            instances = (earlier.instances if earlier else ()) + video.instances
            by_class[place] = video._replace(instances=instances)
    for (folder, _, subset, _), video in by_class.items():
        yield folder, video, subset


def _subset_of_folder(root: Path, path: Path) -> str | None:
    """As in train/a.csv. This, or the file's name, counts only where no file states the subset."""
    roles = map(subset_role, reversed(path.relative_to(root).parts[:-1]))
    return next((role for role in roles if role in SUBSET_ROLES), None)


def _subset_of_file(path: Path) -> str | None:
    """As in train.csv or Diving_test.txt."""
    is_of_class = CLASS_FILE.fullmatch(path.name)
    return subset_in_name(path.stem.rpartition("_")[2] if is_of_class else path.stem)


def _merged(first: Video, second: Video, first_path: Path, second_path: Path) -> Video:
    """Files may complete or repeat each other, but a video's instances are never added up."""

    def actions(video: Video) -> list[tuple[float, float, str]]:
        rows = [(round(s, 3), round(e, 3), label_key(label)) for s, e, label in video.instances]
        return sorted(row for row in rows if row[2] != AMBIGUOUS.lower())

    differing = None
    if first.subset and second.subset and subset_role(first.subset) != subset_role(second.subset):
        differing = f"subsets ({first.subset}, {second.subset})"
    elif first.instances and second.instances and actions(first) != actions(second):
        differing = "instances"
    if differing:
        raise UserError(
            f"{first_path} and {second_path} give video {first.id} different {differing}. "
            "Keep one version of the annotations, with all of a video's instances in one file."
        )
    return Video(
        first.id,
        first.subset or second.subset,
        first.duration or second.duration,
        max(first.instances, second.instances, key=len),
        first.fps or second.fps,
        first.feature_span or second.feature_span,
    )


def _with_one_spelling(path: Path, videos: dict[str, Video]) -> dict[str, Video]:
    """Labels that differ only in case or spacing take their commonest spelling."""
    counts = Counter(instance.label for video in videos.values() for instance in video.instances)
    spelling = {AMBIGUOUS.lower(): AMBIGUOUS}
    renamed = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        chosen = spelling.setdefault(label_key(label), " ".join(label.split()))
        if chosen != label:
            renamed[label] = chosen
            if chosen != label.strip():
                note(f"{path}: reading the label {label!r} as {chosen!r}.")
    if not renamed:
        return videos
    return {name: relabelled(video, renamed) for name, video in videos.items()}
