"""What is retrieved: clips or pictures in a folder, or a data set's instances."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import with_progress
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.features.rows import Values
from fpad_bench.data.features.store import FeatureSet
from fpad_bench.data.records import Video
from fpad_bench.data.video.files import videos_in
from fpad_bench.data.video.hashes import file_hashes
from fpad_bench.protocol.sources.features import FeatureSource
from fpad_bench.retrieval.embedding import is_picture

# UCF101's clips of one group were cut from one video.
_UCF101_GROUP = re.compile(r"(v_.+_g\d+)_c\d+", re.IGNORECASE)


class Items(NamedTuple):
    """For each item: its class, its source video, and a key that tells its content."""

    labels: list[str]
    sources: list[str]
    keys: list[str]


def folder_items(
    folders: Sequence[Path], source_pattern: str | None = None
) -> tuple[Items, dict[str, Path]]:
    """The items of `FOLDER/CLASS/`, and a file for each key. Folders may share classes."""
    pattern = _compiled(source_pattern) if source_pattern else None
    found = {
        path: (label, _source(path, folder / label, pattern))
        for folder in folders
        for label, paths in _files_by_class(folder).items()
        for path in paths
    }
    labels, sources = map(list, zip(*found.values(), strict=True))
    keys = file_hashes(list(found))
    items = Items(labels, _with_copies_joined(sources, keys), keys)
    return items, dict(zip(keys, found, strict=True))


def _files_by_class(folder: Path) -> dict[str, list[Path]]:
    wanted = "Give a folder that holds a folder of clips or pictures for each class."
    if not folder.is_dir():
        raise UserError(f"{folder}: not a folder. {wanted}")
    classes: dict[str, list[Path]] = {
        path.name: [] for path in sorted(folder.glob("[!.]*/")) if path.name != "__MACOSX"
    }
    for path in [*videos_in(folder), *_pictures_in(folder)]:
        if path.parent == folder:
            raise UserError(f"{path}: lies in no class's folder. {wanted}")
        classes.get(path.parts[len(folder.parts)], []).append(path)
    if empty := [name for name, paths in classes.items() if not paths]:
        raise UserError(f"{folder}: no clips or pictures of {examples(empty)}.")
    if not classes:
        raise UserError(f"{folder}: empty. {wanted}")
    return classes


def _pictures_in(folder: Path) -> list[Path]:
    found = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            found += _pictures_in(path)
        elif is_picture(path):
            found.append(path)
    return found


def _compiled(source_pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(source_pattern)
    except re.error as error:
        raise UserError(f"{source_pattern!r} is not a regular expression: {error}.") from error


def _source(path: Path, class_folder: Path, pattern: re.Pattern[str] | None) -> str:
    inside = path.parts[len(class_folder.parts) :]
    if pattern:
        if not (match := pattern.search("/".join(inside))):
            raise UserError(f"{path}: its name does not match the pattern {pattern.pattern!r}.")
        return match[min(pattern.groups, 1)] or ""
    first = inside[0] if len(inside) > 1 else path.stem
    if group := _UCF101_GROUP.match(first):
        return group[1].casefold()
    return f"{class_folder.name}/{first}"


def _with_copies_joined(sources: list[str], keys: list[str]) -> list[str]:
    """Two sources that hold the very same file are one."""
    names, source = np.unique(sources, return_inverse=True)
    _, first, copy = np.unique(keys, return_index=True, return_inverse=True)
    links = coo_array((np.ones(len(source)), (source, source[first[copy]])), (len(names),) * 2)
    _, joined = connected_components(links, directed=False)
    return names[np.unique(joined, return_index=True)[1]][joined[source]].tolist()


def instance_items(videos: Sequence[Video]) -> Items:
    own = [(video.id, instance) for video in videos for instance in video.instances]
    return Items(
        labels=[instance.label for _, instance in own],
        sources=[video for video, _ in own],
        keys=[f"{video} {instance.start} {instance.end}" for video, instance in own],
    )


def instance_vectors(dataset: Dataset, features: FeatureSet, videos: Sequence[Video]) -> Values:
    """The mean of each instance's rows: those that a method would get for it as a support."""
    source, vectors = FeatureSource(dataset, features), []
    for video in with_progress(videos, features.name):
        whole = source.whole(video.id)
        vectors += [whole.cut(start, end).features.mean(0) for start, end, _ in video.instances]
    return np.stack(vectors)
