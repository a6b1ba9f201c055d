"""What is known about each data set before any of its files is read."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field, structs

from fpad_bench.common.locations import data_root
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.json_input import read_settings


class Download(Struct, frozen=True):
    """A file at a pinned commit, with its git blob hash or its SHA-256, or a file of a release."""

    url: str
    git_sha1: str | None = None
    sha256: str | None = None


class Release(Struct, frozen=True):
    """Features that have a direct address, as HDF5 files."""

    preset: str
    files: tuple[Download, ...]
    caveat: str


class Options(Dialect, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a `dataset.json` may set. `novel_classes` is the default size of a split."""

    title: str = ""
    training_subset: str | None = None
    test_subset: str | None = None
    novel_classes: Annotated[int, Meta(ge=1)] | None = None
    ties: bool = True
    synthetic: bool = False


class Card(Options, frozen=True, kw_only=True):
    training_videos: int | None = None
    test_videos: int | None = None
    downloads: tuple[Download, ...] = ()
    releases: dict[str, Release] = field(default_factory=dict)
    feature_directions: str = ""
    video_directions: str = ""


_PINNED = "https://raw.githubusercontent.com"
_THUMOS14 = (
    f"{_PINNED}/OpenGVLab/video-mamba-suite/ec9108b72d5db59f6d634c94cd0e008228a7b918"
    "/video-mamba-suite/temporal-action-localization/data/thumos/annotations/thumos14.json"
)
_ACTIVITYNET = f"{_PINNED}/yjxiong/action-detection/3d8ff836387fb977979ef792152a6b6ac43725fc/data"
_TSP = "https://github.com/HumamAlwassel/TSP/releases/download"
_ACTIONFORMER = "https://github.com/happyharrycn/actionformer_release"
_OPENTAD = "https://github.com/sming256/OpenTAD/tree/main/tools/prepare_data"


def _tsp(dataset: str, *subsets: str) -> dict[str, Release]:
    stem = f"{_TSP}/{dataset}_features/r2plus1d_34-tsp_on_{dataset}"
    files = tuple(Download(f"{stem}-{subset}_features.h5") for subset in subsets)
    return {"tsp": Release(f"tsp-{dataset}", files, "they were trained on the novel classes too")}


def _activitynet(minor: int, training: int, test: int, git_sha1: str) -> Card:
    return Card(
        title=f"ActivityNet 1.{minor}",
        training_subset="training",
        test_subset="validation",
        novel_classes=20,
        training_videos=training,
        test_videos=test,
        downloads=(Download(f"{_ACTIVITYNET}/activity_net.v1-{minor}.min.json", git_sha1),),
        # The test videos have no public labels, so their features are of no use.
        releases=_tsp("activitynet", "train", "valid"),
        feature_directions=f"a release linked from {_ACTIONFORMER} or {_OPENTAD}/activitynet",
        video_directions=f"request them as {_OPENTAD}/activitynet describes",
    )


CARDS = {
    "thumos14": Card(
        title="THUMOS14",
        novel_classes=14,
        training_videos=200,
        test_videos=210,
        downloads=(
            Download(
                _THUMOS14, sha256="3b025685a07fb98fc58d2399fb5fa9493c2168632d8ae1a8c3f4689897d2fbb2"
            ),
        ),
        releases=_tsp("thumos14", "valid", "test"),
        feature_directions=f"the folder i3d_features of thumos.tar.gz, linked from {_ACTIONFORMER}",
        video_directions=f"get the validation and test videos linked from {_OPENTAD}/thumos",
    ),
    "activitynet12": _activitynet(2, 4819, 2383, "5f743436eb30ab83d597d7814a8c82e5619a891e"),
    "activitynet13": _activitynet(3, 10024, 4926, "b0a5a827f7931156dacf1cfe223aa535e8fe673c"),
}


def read_card(folder: Path) -> Card:
    """The card of the data set in `folder`, with its `dataset.json` applied."""
    card = CARDS.get(folder.name, Card(title=folder.name))
    path = folder / "dataset.json"
    if not path.is_file():
        return card
    fields = read_settings(path, Options)
    if isinstance(names := fields.get("class_names"), str):
        places = [home / Path(names).expanduser() for home in (folder, folder / "annotations")]
        fields["class_names"] = str(next(filter(Path.exists, places), places[0]))
    return structs.replace(card, **fields)


def dataset_names(root: str | Path | None = None) -> list[str]:
    """The known data sets, present or not, then the user's own folders in the data root."""
    own = {folder.parent.name for folder in data_root(root).glob("*/annotations")}
    return [*CARDS, *sorted(own - set(CARDS))]
