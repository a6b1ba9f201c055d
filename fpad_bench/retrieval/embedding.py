"""A backbone's vectors for clips and pictures, cached by the content of each file."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile

import numpy as np

from fpad_bench.common.files import atomic_path, check_writable
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.data.features.rows import Values

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
# Raise it when a file's vector would change for the same weights.
_REVISION = 1
_SAVED_EVERY = 256


class Embedding(NamedTuple):
    """`rows` by the files' keys, with the hash of the `weights` that made them."""

    rows: dict[str, Values]
    weights: str
    precision: str


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def embed_files(backbone: "Backbone", files: Mapping[str, Path]) -> Embedding:
    """`files` are keyed by the hash of their content."""
    from fpad_bench.backbones.whole_clips import precision_of, whole_features

    weights, precision = backbone.digest(), str(precision_of(backbone))
    made_by = weights, backbone.framing, backbone.resample, precision
    folder = cache_root() / "retrieval" / digest([_REVISION, *made_by])[:32]
    known = _cached(folder)
    for pictures in (True, False):
        left = [key for key in files if key not in known and is_picture(files[key]) == pictures]
        if not left:
            continue
        check_writable(folder)
        made = zip(left, whole_features(backbone, [files[k] for k in left], pictures), strict=True)
        while part := dict(islice(made, _SAVED_EVERY)):
            with atomic_path(folder / f"{digest(list(part))[:32]}.npz") as scratch:
                np.savez(scratch, keys=list(part), rows=list(part.values()))
            known |= part
    return Embedding(known, weights, precision.removeprefix("torch."))


def _cached(folder: Path) -> dict[str, Values]:
    known: dict[str, Values] = {}
    for path in sorted(folder.glob("[!.]*.npz")):
        # What a damaged file held is computed again.
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as part:
            known.update(zip(part["keys"].tolist(), part["rows"], strict=True))
    return known
