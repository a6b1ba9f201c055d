"""Finds each video's arrays by listing what is there, so that no id is ever joined to a path."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.features.arrays import FILE_SUFFIXES, HDF5_SUFFIXES, Stored, hdf5_keys
from fpad_bench.data.features.card import CARD_FILE, read_fields
from fpad_bench.data.names import bare_id, canonical_id, find_id

_STREAMS = ("rgb", "flow")
_STREAM_FILE = re.compile(r"(.+)[_-](rgb|flow)", re.IGNORECASE)
_PART = re.compile(
    r"(?<![a-z])(train(ing)?|val(id(ation)?)?|test(ing)?|(part|shard)[_-]?\d+)(?![a-z])[_.-]?",
    re.IGNORECASE,
)
# video_features writes these beside each video's features.
_NOT_FEATURES = ("_fps", "_timestamps_ms")

Index = dict[str, tuple[Stored, ...]]


class _Entry(NamedTuple):
    name: str
    stream: str
    stored: Stored


def hdf5_parts(file: Path) -> list[Path]:
    """The file, and those beside it whose names differ only in a subset or a part's number."""
    common = _without_part(file)
    return sorted(
        {file, *(one for one in file.parent.glob("[!.]*") if _without_part(one) == common)}
    )


def sets_in(folder: Path) -> dict[str, list[Path]]:
    """By name, each subfolder, and each HDF5 file with its other parts."""
    paths = sorted(folder.glob("[!.]*"))
    parts: dict[tuple[str, str], list[Path]] = {}
    for path in paths:
        parts.setdefault(_without_part(path), []).append(path)
    sets = {}
    for path in paths:
        if path.is_dir() or path.suffix.lower() in HDF5_SUFFIXES:
            own = parts[_without_part(path)] if path.is_file() else [path]
            sets[_shared_name(path) if len(own) > 1 else path.name] = own
    return sets


def _without_part(path: Path) -> tuple[str, str]:
    return _PART.sub("*", path.stem), path.suffix


def _shared_name(part: Path) -> str:
    return _PART.sub("", part.stem).strip("_.-") or part.resolve().parent.name


def set_name(source: Path) -> str:
    """The name of a folder or HDF5 file; for one of several parts, what their names share."""
    if not source.is_file():
        return source.resolve().name
    return source.stem if len(hdf5_parts(source)) == 1 else _shared_name(source)


def list_arrays(source: Path, video_ids: Container[str]) -> Index:
    """Each video's array, or its RGB and flow arrays in that order."""
    entries = list(_entries(source, video_ids))
    if suffix := _suffix(source, [entry.name for entry in entries], video_ids):
        ending = (entry for entry in entries if entry.name.endswith(suffix))
        entries = [entry._replace(name=entry.name.removesuffix(suffix)) for entry in ending]
        if not entries:
            raise UserError(f"{source}: no file's name ends with the suffix {suffix!r}.")
    found: dict[str, dict[str, Stored]] = {}
    for name, stream, stored in entries:
        name = canonical_id(name)
        streams = found.setdefault(name if name in video_ids else bare_id(name), {})
        if (earlier := streams.setdefault(stream, stored)) != stored:
            raise UserError(f"{earlier} and {stored} are features of the same video. Keep one.")
    if not found:
        pickles = " Pickle files are never loaded." if any(source.glob("*.p*kl*")) else ""
        raise UserError(
            f"{source}: holds no features. Expected a file a video ({', '.join(FILE_SUFFIXES)}) "
            f"or HDF5.{pickles}"
        )
    return {
        name: (streams[""],)
        if "" in streams
        else tuple(streams[s] for s in _STREAMS if s in streams)
        for name, streams in found.items()
    }


def _entries(source: Path, video_ids: Container[str]) -> Iterator[_Entry]:
    """Files in the folder and in its subfolders, such as rgb and flow, or training and test."""
    is_file = source.is_file()
    for path in hdf5_parts(source) if is_file else sorted([*source.glob("*"), *source.glob("*/*")]):
        nested = not is_file and path.parent != source
        if path.name.startswith(".") or (nested and path.parent.name.startswith(".")):
            continue
        if nested and path.name == CARD_FILE:
            raise UserError(f"{source}: holds the feature folder {path.parent}. Give that one.")
        folder = path.parent.name.lower()
        stream = folder if nested and folder in _STREAMS else ""
        if path.suffix.lower() in HDF5_SUFFIXES:
            yield from (_Entry(key, stream, Stored(path, key)) for key in hdf5_keys(path))
        elif path.suffix.lower() in FILE_SUFFIXES:
            named = None if path.stem in video_ids else _STREAM_FILE.fullmatch(path.stem)
            name, stream = (named[1], named[2].lower()) if named else (path.stem, stream)
            yield _Entry(name, stream, Stored(path))


def _suffix(source: Path, names: list[str], video_ids: Container[str]) -> str | None:
    """What follows the video's id in each name, as in `<id>_spatial_feature.pt`."""
    card = (source.parent if source.is_file() else source) / CARD_FILE
    if card.is_file() and (stated := read_fields(card).get("suffix")):
        return str(stated)
    others = [name for name in names if not find_id(canonical_id(name), video_ids)]
    counts: Counter[str] = Counter()
    for name in others:
        cuts = [mark.start() for mark in re.finditer(r"[_.-]", name)][::-1]
        cut = next((at for at in cuts if find_id(canonical_id(name[:at]), video_ids)), None)
        # A number after the id marks a piece of a video, or another video.
        if cut and re.search(r"[^\W\d_]", name[cut:]) and not name.endswith(_NOT_FEATURES):
            counts[name[cut:]] += 1
    # Some plain names prove nothing: with the suffix _b, cam1's file bears the name of cam1_b.
    if len(names) - len(others) >= max(counts.values(), default=0):
        return None
    common = sorted(suffix for suffix, count in counts.items() if count > max(counts.values()) / 2)
    if len(common) > 1:
        raise UserError(
            f"{source}: the videos have files that end with {examples(common, 10)}. Say which "
            f'are the features in {card}, such as {{"suffix": "{common[0]}"}}.'
        )
    return common[0] if common else None
