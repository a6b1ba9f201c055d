"""Reads one annotation file, or a folder of them, into one set of videos."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.common.progress import note
from fpad_bench.data.annotations.json_files import parse_json
from fpad_bench.data.annotations.table_files import CLASS_FILE, parse_delimited
from fpad_bench.data.json_input import MAX_TEXT_BYTES, is_json
from fpad_bench.data.names import SUBSET_ROLES, label_key, subset_role
from fpad_bench.data.records import AMBIGUOUS, Video
from fpad_bench.data.tables import WORKBOOK_SUFFIXES, refuse_workbook

_SUFFIXES = (".json", ".csv", ".tsv", ".txt")
_COMPANION = re.compile(r"readme|licen[cs]e|class|categor|action_name|missing", re.IGNORECASE)


def annotation_files(folder: Path) -> list[Path]:
    """Without read-me files, class lists and what archivers and editors leave behind."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(p.startswith((".", "~$", "__MACOSX")) for p in path.relative_to(folder).parts)
    ]
    readable = [path for path in files if path.suffix.lower() in _SUFFIXES and not _aside(path)]
    return readable or [path for path in files if path.suffix.lower() in WORKBOOK_SUFFIXES]


def _aside(path: Path) -> bool:
    is_text = path.suffix.lower() == ".txt" and not CLASS_FILE.fullmatch(path.name)
    return is_text and bool(_COMPANION.search(path.name))


def read_annotations(path: str | Path) -> dict[str, Video]:
    """Every video by canonical id, with its instances as the files give them."""
    path = Path(path)
    files = annotation_files(path) if path.is_dir() else [path]
    if not files:
        raise UserError(f"{path}: holds no annotation file ({', '.join(_SUFFIXES)}).")
    videos: dict[str, Video] = {}
    origin: dict[str, Path] = {}
    named_subsets: dict[str, set[str]] = {}
    for source, video, named_subset in _sources(files):
        if video.id in videos:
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
    return _with_one_spelling(path, videos)


def _sources(files: list[Path]) -> Iterator[tuple[Path, Video, str | None]]:
    """Each file's videos. The class files of one folder together count as one file."""
    by_class: dict[tuple[Path, str, str | None], Video] = {}
    for path in files:
        refuse_workbook(path)
        text = read_text(path, MAX_TEXT_BYTES)
        subset = _subset_in_name(path)
        for video in (parse_json if is_json(path, text) else parse_delimited)(path, text):
            if not CLASS_FILE.fullmatch(path.name):
                yield path, video, subset
                continue
            earlier = by_class.get(place := (path.parent, video.id, subset))
            instances = (earlier.instances if earlier else ()) + video.instances
            by_class[place] = video._replace(instances=instances)
    for (folder, _, subset), video in by_class.items():
        yield folder, video, subset


def _subset_in_name(path: Path) -> str | None:
    """As in train.csv or Diving_test.txt; it counts only where no file states the subset."""
    words = re.findall(r"[a-z]+", path.stem.lower())
    roles = set(map(subset_role, words[-1:] if CLASS_FILE.fullmatch(path.name) else words))
    roles &= set(SUBSET_ROLES)
    return roles.pop() if len(roles) == 1 else None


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
    return {
        name: video._replace(
            instances=tuple(
                i._replace(label=renamed.get(i.label, i.label)) for i in video.instances
            )
        )
        for name, video in videos.items()
    }
