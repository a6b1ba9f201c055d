"""Gets annotations and feature releases. A folder appears only once all of it is verified."""

import hashlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from filelock import FileLock
from msgspec import Struct

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_bytes, write_json
from fpad_bench.common.locations import data_root
from fpad_bench.data import reference
from fpad_bench.data.annotations.files import annotation_files
from fpad_bench.data.cards import CARDS, Download
from fpad_bench.data.features.arrays import hdf5_keys
from fpad_bench.data.features.card import CARD_FILE
from fpad_bench.data.fetching import fetch

MAX_ANNOTATION_BYTES = 256 << 20
MAX_FEATURE_BYTES = 64 << 30


class Downloaded(Struct):
    """`downloaded` is false where annotations were there already; they are never replaced."""

    dataset: str
    annotations: str
    downloaded: bool
    directions: list[str]
    features: str | None = None


def download_data(
    dataset: str, root: str | Path | None = None, features: str | None = None
) -> Downloaded:
    """Get a data set's annotations, and say how to get what cannot be downloaded.

    What is there is never replaced. An interrupted download resumes.

    Args:
        dataset: A built-in data set, such as "thumos14" or "activitynet13".
        root: The data root; by default `$FPAD_BENCH_DATA`, or else your data folder.
        features: A feature release to get as well: "tsp".
    """
    if dataset not in CARDS:
        raise UserError(f"No download for {dataset!r}. There is one for: {', '.join(CARDS)}.")
    card, folder = CARDS[dataset], data_root(root) / dataset
    name = features.strip().lower() if features else None
    if name and name not in card.releases:
        raise UserError(
            f"No download of the features {features!r}. There is one for: "
            f"{', '.join(card.releases) or 'none'}. "
            "The command without --features says how to get others."
        )
    annotations = folder / "annotations"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        if wanted := not annotation_files(annotations):
            staged = _staged(card.downloads, annotations, folder, MAX_ANNOTATION_BYTES)
            for file in () if card.downloads else (reference.ROOT / dataset).glob("annotations/*"):
                write_bytes(staged / file.name, file.read_bytes())
            _fill(annotations, staged)
        if name and not ((target := folder / "features" / name) / CARD_FILE).is_file():
            staged = _staged(card.releases[name].files, target, folder, MAX_FEATURE_BYTES)
            write_json(staged / CARD_FILE, {"preset": card.releases[name].preset})
            _fill(target, staged)
    directions = [
        f"Features: put in {folder / 'features'} {card.feature_directions}.",
        *(
            f"`--features {other}` downloads the {other.upper()} features; {release.caveat}."
            for other, release in card.releases.items()
            if other != name
        ),
        f"Videos, needed only to extract features or train on frames: {card.video_directions}, "
        f"and put them in {folder / 'videos'}.",
    ]
    if card.ships:
        directions.insert(0, f"To run on the shipped features, give --features {reference.NAME}.")
    saved = str(folder / "features" / name) if name else None
    return Downloaded(dataset, str(annotations), wanted, directions, saved)


def _staged(files: Sequence[Download], target: Path, home: Path, limit: int) -> Path:
    """A hidden folder with the verified files. It outlives a failure, for the next attempt."""
    if any(target.glob("*")):
        raise UserError(f"{target}: holds other files. Move them away.")
    staged = home / f".download-{target.name}"
    staged.mkdir(exist_ok=True)
    for download in files:
        file = staged / PurePosixPath(download.url).name
        if not file.exists():
            partial = file.with_name(f"{file.name}.part")
            fetch(download.url, partial, limit)
            if fault := _fault(partial, download):
                partial.unlink()
                raise UserError(f"{download.url}: {fault}. It was not saved. Try again.")
            partial.rename(file)
    return staged


def _fill(target: Path, staged: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    if target.is_dir():
        target.rmdir()
    staged.rename(target)


def _fault(file: Path, download: Download) -> str | None:
    if download.git_sha1:
        found = hashlib.sha1(b"blob %d\0" % file.stat().st_size + file.read_bytes()).hexdigest()
    elif download.sha256:
        found = hashlib.sha256(file.read_bytes()).hexdigest()
    else:
        # No hash is published, but an HDF5 file records its own length.
        try:
            return None if hdf5_keys(file) else "it holds no features"
        except UserError:
            return "it is not a whole HDF5 file"
    expected = download.git_sha1 or download.sha256
    return None if found == expected else f"its checksum is {found}, not the published {expected}"
