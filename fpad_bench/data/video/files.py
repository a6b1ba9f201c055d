"""Finding video files by listing what is there, so that no id is ever joined to a path."""

import mimetypes
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.names import VIDEO_SUFFIXES, canonical_id, find_id
from fpad_bench.data.video.container import opened

# A file with one of these suffixes is a video even if it does not open: it is then damaged.
_OTHER_SUFFIXES = (".mts", ".m2ts", ".ts", ".wmv", ".flv", ".3gp", ".ogv", ".vob", ".mxf", ".y4m")
_UNFINISHED_DOWNLOADS = (".part", ".crdownload")
# FFmpeg draws text files as pictures, and plays lists of other files.
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat")


def videos_in(folder: Path) -> list[Path]:
    """The video files in a folder and all below it, but for hidden ones."""
    found = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            found += videos_in(path)
        elif _is_video(path):
            found.append(path)
    return found


def _is_video(path: Path) -> bool:
    """By a usual suffix, or else if the decoder finds a moving picture in it."""
    suffix = path.suffix.lower()
    if suffix in (*VIDEO_SUFFIXES, *_OTHER_SUFFIXES):
        return True
    kind = mimetypes.guess_type(f"file{suffix}")[0] or ""
    is_other_kind = kind.startswith(("image/", "text/", "application/json")) and kind != "image/gif"
    if is_other_kind or suffix in _UNFINISHED_DOWNLOADS or not path.is_file():
        return False
    try:
        with opened(path) as (container, stream):
            pictures = zip(range(2), container.decode(stream), strict=False)
            return container.format.name not in _TEXT_FORMATS and len(list(pictures)) == 2
    except UserError:
        return False


def find_videos(dataset: Dataset) -> dict[str, Path]:
    """The file of each of the data set's videos that is at hand."""
    folder = dataset.home("videos")
    usual: dict[str, list[Path]] = {}
    others: dict[str, list[Path]] = {}
    for path in videos_in(folder):
        if path.suffix.lower() in VIDEO_SUFFIXES:
            usual.setdefault(canonical_id(path.name), []).append(path)
        else:
            for spelling in {canonical_id(path.name), canonical_id(path.stem)}:
                others.setdefault(spelling, []).append(path)
    # A camcorder's original, or a preview, often lies beside the converted file.
    listed = others | usual
    wanted = dataset.training | dataset.test
    files = {}
    for video in wanted:
        name = find_id(video, listed)
        if name and (name == video or name not in wanted):
            files[video], *copies = listed[name]
            if copies:
                raise UserError(f"{files[video]} and {copies[0]} are the same video. Keep one.")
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
        raise UserError(f"{folder}: no clips of {examples(empty)}.")
    return classes
