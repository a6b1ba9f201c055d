"""What is known about each data set before any of its files is read. Nothing here loads NumPy.

A built-in data set is declared by one file in `built_in/`, which holds a `Card`.
"""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field, structs

from fpad_bench.common.locations import data_root, named_root
from fpad_bench.data import reference
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.json_input import read_settings
from fpad_bench.data.toy.location import TOY_OPTIONS, cached_toy, dataset_folder


class Download(Struct, frozen=True, forbid_unknown_fields=True):
    """A file at a pinned commit, with its git blob hash or its SHA-256, or a file of a release."""

    url: str
    git_sha1: str | None = None
    sha256: str | None = None


class Release(Struct, frozen=True, forbid_unknown_fields=True):
    """Features that have a direct address, as HDF5 files."""

    preset: str
    files: tuple[Download, ...]
    caveat: str


class VideoFacts(Struct, frozen=True, forbid_unknown_fields=True):
    """What some copies of a data set's annotations leave out, or give in different ways."""

    training_prefix: str
    test_prefix: str
    usual_fps: float
    other_fps: dict[str, float] = {}
    durations: dict[str, float] = {}

    def subset_of(self, video_id: str) -> str | None:
        if video_id.startswith(self.training_prefix):
            return "training"
        return "test" if video_id.startswith(self.test_prefix) else None


class Options(Dialect, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a `dataset.json` may set. `novel_classes` is the default size of a split."""

    title: str = ""
    training_subset: str | None = None
    test_subset: str | None = None
    novel_classes: Annotated[int, Meta(ge=1)] | None = None
    ties: bool = True
    #: Each class with its parts, kinds or fellow moves, which a split keeps on its side.
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    synthetic: bool = False


class Card(Options, frozen=True, kw_only=True, forbid_unknown_fields=True):
    citation: str = ""
    #: The tIoU thresholds over which mAP is averaged on this data set. Results must hold them.
    tiou: tuple[float, ...] = (0.3, 0.4, 0.5, 0.6, 0.7)
    #: Whether the package holds its annotations and the `reference` features of its videos.
    ships: bool = False
    #: The data set whose videos this one labels. That one's features and video files serve both.
    videos_of: str | None = None
    videos: VideoFacts | None = None
    excluded: frozenset[str] = frozenset()
    #: The names of the classes, for copies of the annotations that give only their numbers.
    class_ids: dict[str, str] = field(default_factory=dict)
    training_videos: int | None = None
    test_videos: int | None = None
    downloads: tuple[Download, ...] = ()
    releases: dict[str, Release] = field(default_factory=dict)
    feature_directions: str = ""
    video_directions: str = ""


def _declared() -> dict[str, Card]:
    """Those that ship come first, and of these the one that owns the videos."""
    cards = {
        path.stem: msgspec.convert(tomllib.loads(path.read_text("utf-8")), Card)
        for path in sorted(Path(__file__).with_name("built_in").glob("*.toml"))
    }
    shipped = sorted((n for n in cards if cards[n].ships), key=lambda n: bool(cards[n].videos_of))
    return {name: cards[name] for name in shipped} | cards


CARDS = _declared()


def card_of(name: str, root: str | Path | None = None) -> Card:
    """Any data set's card: its title, its thresholds and so on. It need not be at hand."""
    return read_card(dataset_folder(name, root))


def read_card(folder: Path) -> Card:
    """The card of the data set in `folder`, with its `dataset.json` applied."""
    if folder == cached_toy():
        return msgspec.convert(TOY_OPTIONS, Card)
    card = CARDS.get(folder.name, Card(title=folder.name))
    path = folder / "dataset.json"
    if not path.is_file():
        return card
    fields = read_settings(path, Options)
    if isinstance(names := fields.get("class_names"), str):
        places = [home / Path(names).expanduser() for home in (folder, folder / "annotations")]
        fields["class_names"] = str(next(filter(Path.exists, places), places[0]))
    return structs.replace(card, **fields)


def video_owner(name: str) -> str:
    """The data set whose videos these are. Two data sets share videos if they have one owner."""
    return CARDS[name].videos_of or name if name in CARDS else name


def may_use_shipped(name: str, root: str | Path | None = None, features: object = None) -> bool:
    """Whether the shipped annotations stand in, if the data root has none.

    A root that was named may be a typing error, unless it has the folder of the videos' owner.
    """
    if name not in CARDS or not CARDS[name].ships:
        return False
    owner = CARDS[name].videos_of
    has_owner = bool(owner and (data_root(root) / owner).is_dir())
    return not named_root(root) or features == reference.NAME or has_owner


def dataset_names(root: str | Path | None = None) -> list[str]:
    """The built-in data sets, present or not, then the user's own folders in the data root."""
    own = {folder.parent.name for folder in data_root(root).glob("*/annotations")}
    return [*CARDS, *sorted(own - set(CARDS))]
