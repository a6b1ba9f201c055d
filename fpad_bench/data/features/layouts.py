"""Finds each video's arrays by listing what is there, so that no id is ever joined to a path."""

import re
from collections.abc import Container, Iterator
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.data.features.arrays import FILE_SUFFIXES, HDF5_SUFFIXES, Stored, reading
from fpad_bench.data.features.card import CARD_FILE
from fpad_bench.data.names import canonical_id

_STREAMS = ("rgb", "flow")
_STREAM_FILE = re.compile(r"(.+)[_-](rgb|flow)", re.IGNORECASE)

Index = dict[str, tuple[Stored, ...]]


def list_arrays(source: Path, video_ids: Container[str]) -> Index:
    """Each video's array, or its RGB and flow arrays in that order."""
    found: dict[str, dict[str, Stored]] = {}
    for name, stream, stored in _entries(source, video_ids):
        streams = found.setdefault(canonical_id(name), {})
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


def _entries(source: Path, video_ids: Container[str]) -> Iterator[tuple[str, str, Stored]]:
    """Files in the folder and in its subfolders, such as rgb and flow, or training and test."""
    files = [source] if source.is_file() else sorted([*source.glob("*"), *source.glob("*/*")])
    for path in files:
        nested = source not in (path, path.parent)
        if path.name.startswith(".") or (nested and path.parent.name.startswith(".")):
            continue
        if nested and path.name == CARD_FILE:
            raise UserError(f"{source}: holds the feature folder {path.parent}. Give that one.")
        folder = path.parent.name.lower()
        stream = folder if nested and folder in _STREAMS else ""
        if path.suffix.lower() in HDF5_SUFFIXES:
            import h5py

            with reading(Stored(path)), h5py.File(path, "r") as file:
                keys = list(file)
            yield from ((key, stream, Stored(path, key)) for key in keys)
        elif path.suffix.lower() in FILE_SUFFIXES:
            named = None if path.stem in video_ids else _STREAM_FILE.fullmatch(path.stem)
            name, stream = (named[1], named[2].lower()) if named else (path.stem, stream)
            yield name, stream, Stored(path)
