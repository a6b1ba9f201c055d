"""What is known about each data set before any of its files is read."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from fpad_bench.common.locations import data_root
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.json_input import read_settings


class Download(Struct, frozen=True):
    """`git_sha1` is the file's git blob hash; `instances` stands in where none is published."""

    url: str
    git_sha1: str | None = None
    instances: int | None = None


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
    feature_directions: str = ""
    video_directions: str = ""


_THUMOS14 = "http://crcv.ucf.edu/THUMOS14"
_ACTIVITYNET = "http://ec2-52-25-205-214.us-west-2.compute.amazonaws.com/files"
_ACTIONFORMER = "https://github.com/happyharrycn/actionformer_release"


def _activitynet(minor: int, training: int, test: int, git_sha1: str) -> Card:
    return Card(
        title=f"ActivityNet 1.{minor}",
        training_subset="training",
        test_subset="validation",
        novel_classes=20,
        training_videos=training,
        test_videos=test,
        downloads=(Download(f"{_ACTIVITYNET}/activity_net.v1-{minor}.min.json", git_sha1),),
        feature_directions=(
            "the C3D file sub_activitynet_v1-3.c3d.hdf5 from http://activity-net.org/download.html"
            f", or the I3D or TSP features linked from {_ACTIONFORMER}"
        ),
        video_directions="request them through http://activity-net.org/download.html",
    )


CARDS = {
    "thumos14": Card(
        title="THUMOS14",
        novel_classes=14,
        training_videos=200,
        test_videos=210,
        downloads=(
            Download(
                f"{_THUMOS14}/Validation_set/TH14_Temporal_annotations_validation.zip",
                instances=3007,
            ),
            Download(f"{_THUMOS14}/test_set/TH14_Temporal_annotations_test.zip", instances=3358),
        ),
        feature_directions=f"the folder i3d_features of thumos.tar.gz, linked from {_ACTIONFORMER}",
        video_directions=f"get the validation and test videos from {_THUMOS14}/download.html",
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
