"""Finding video files by listing what is there, so that no id is ever joined to a path."""

import hashlib
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.names import VIDEO_SUFFIXES, canonical_id, find_id

_HASHED_BYTES = 1 << 16


def videos_in(folder: Path) -> list[Path]:
    """The video files in a folder and all below it, but for hidden ones."""
    found = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            found += videos_in(path)
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            found.append(path)
    return found


def find_videos(dataset: Dataset) -> dict[str, Path]:
    """The file of each of the data set's videos that is at hand."""
    folder = dataset.folder / "videos"
    listed: dict[str, list[Path]] = {}
    for path in videos_in(folder):
        listed.setdefault(canonical_id(path.name), []).append(path)
    wanted = dataset.training | dataset.test
    files = {}
    for video in wanted:
        name = find_id(video, listed)
        if name and (name == video or name not in wanted):
            files[video], *others = listed[name]
            if others:
                raise UserError(f"{files[video]} and {others[0]} are the same video. Keep one.")
    if not files:
        directions = dataset.card.video_directions or "put them there"
        raise UserError(
            f"No videos of {dataset.name} in {folder}: {directions}. "
            f"Each is named after its id, such as {min(wanted)}.mp4."
        )
    return files


def find_examples(folder: Path) -> dict[str, list[Path]]:
    """Clips by class: a folder for each class, or else the clips of one class."""
    if not folder.is_dir():
        raise UserError(f"{folder}: not a folder. Give one with a folder of clips for each class.")
    inner = [path for path in sorted(folder.glob("[!.]*")) if path.is_dir()]
    if inner and (loose := [path for path in videos_in(folder) if path.parent == folder]):
        raise UserError(f"{loose[0]}: lies in no class's folder. Move it into one, or elsewhere.")
    classes = {path.name: videos_in(path) for path in inner or [folder.resolve()]}
    if empty := [name for name, clips in classes.items() if not clips]:
        raise UserError(f"{folder}: no clips of {examples(empty)} ({', '.join(VIDEO_SUFFIXES)}).")
    return classes


def file_sample(path: Path) -> str:
    """A hash of the size, start, middle and end: reading a whole release would take hours."""
    size = path.stat().st_size
    content = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for place in (0, size // 2, max(size - _HASHED_BYTES, 0)):
            file.seek(place)
            content.update(file.read(_HASHED_BYTES))
    return content.hexdigest()
