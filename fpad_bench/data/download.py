"""Gets the publishers' annotations. The folder appears only once all of it is verified."""

import hashlib
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from msgspec import Struct

from fpad_bench.common.errors import UserError
from fpad_bench.common.locations import data_root
from fpad_bench.common.progress import note
from fpad_bench.data.annotations.reading import annotation_files, read_annotations
from fpad_bench.data.annotations.table_files import CLASS_FILE
from fpad_bench.data.cards import CARDS, Download
from fpad_bench.data.records import AMBIGUOUS

MAX_DOWNLOAD_BYTES = 256 << 20
_TIMEOUT_SECONDS = 30


class Downloaded(Struct):
    """`downloaded` is false where annotations were there already; they are never replaced."""

    dataset: str
    annotations: str
    downloaded: bool
    directions: list[str]


class _Progress:
    """Pooch's progress bar interface; it also stops a download that outgrows the limit."""

    def __init__(self) -> None:
        self.total = self.done = 0

    def update(self, size: int) -> None:
        before, self.done = self.done, self.done + size
        if max(self.done, self.total) > MAX_DOWNLOAD_BYTES:
            raise UserError(f"larger than the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB")
        if before >> 20 < self.done >> 20 and before:
            note(
                f"  {self.done >> 20} MiB" + (f" of {self.total / 2**20:.1f}" if self.total else "")
            )

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def download_data(dataset: str, root: str | Path | None = None) -> Downloaded:
    """Fill `<root>/<dataset>/annotations`, and say how to get what cannot be downloaded."""
    if dataset not in CARDS:
        raise UserError(f"No download for {dataset!r}. There is one for: {', '.join(CARDS)}.")
    card, folder = CARDS[dataset], data_root(root) / dataset
    target = folder / "annotations"
    wanted = not annotation_files(target)
    if wanted:
        if any(target.glob("*")):
            raise UserError(f"{target}: holds files that are not annotations. Move them away.")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as scratch:
            staged = Path(scratch, "annotations")
            staged.mkdir()
            for download in card.downloads:
                _get(download, staged, target)
            if target.is_dir():
                target.rmdir()
            staged.rename(target)
    directions = [
        f"Features: put in {folder / 'features'} {card.feature_directions}.",
        f"Videos, needed only to extract features or train on frames: {card.video_directions}, "
        f"and put them in {folder / 'videos'}.",
    ]
    return Downloaded(dataset, str(target), wanted, directions)


def _get(download: Download, staged: Path, target: Path) -> None:
    import pooch

    note(f"Downloading {download.url}")
    file = staged.with_name(PurePosixPath(download.url).name)
    try:
        fetch = pooch.HTTPDownloader(progressbar=_Progress(), timeout=_TIMEOUT_SECONDS)
        fetch(download.url, str(file), None)
        if download.git_sha1:
            _verify_hash(file, download.git_sha1)
            file.rename(staged / file.name)
        else:
            _unpack(file, staged / file.stem)
            _verify_count(staged / file.stem, download.instances)
    except (OSError, UserError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(
            f"{download.url}: {str(error).rstrip('.')}. Nothing was saved. Try again, or get the "
            f"annotations another way and put them, unpacked, in {target}."
        ) from error


def _verify_hash(file: Path, expected: str) -> None:
    content = file.read_bytes()
    found = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    if found != expected:
        raise UserError(f"its checksum is {found}, not the published file's {expected}")


def _unpack(file: Path, folder: Path) -> None:
    """Only the class files, and by their last name, so that no member can leave the folder."""
    folder.mkdir()
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_DOWNLOAD_BYTES:
            raise UserError(f"unpacks to more than the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB")
        for member in archive.infolist():
            name = PurePosixPath(member.filename).name
            if CLASS_FILE.fullmatch(name) and name.removesuffix(".txt").isidentifier():
                (folder / name).write_bytes(archive.read(member))


def _verify_count(folder: Path, expected: int | None) -> None:
    videos = read_annotations(folder).values()
    found = sum(instance.label != AMBIGUOUS for video in videos for instance in video.instances)
    if found != expected:
        raise UserError(f"holds {found:,} instances, not the published {expected:,}")
