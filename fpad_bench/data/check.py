"""What a data set holds, what cleaning dropped, and what is missing."""

from pathlib import Path
from statistics import median

from msgspec import Struct

from fpad_bench.data import reference
from fpad_bench.data.dataset import Dataset, Videos, read_dataset
from fpad_bench.data.features.store import feature_names, open_features
from fpad_bench.data.names import canonical_id, find_id
from fpad_bench.data.tally import Tally
from fpad_bench.data.video.files import videos_in


class SubsetCheck(Struct):
    """`missing_videos` is the shortfall against the publisher's count, where that is known.

    `hours` is None unless every video's duration is given.
    """

    videos: int
    instances: int
    official_videos: int | None
    missing_videos: int | None
    hours: float | None


class ClassCheck(Struct):
    """The instances of a class in each subset, and their median length."""

    training: int
    test: int
    median_seconds: float


class FeatureCheck(Struct):
    name: str
    backbone: str
    pretrained_on: list[str]
    width: int
    videos: int
    missing: list[str]


class DataCheck(Struct):
    """`loss` says why runs will stop, if too many instances are faulty."""

    dataset: str
    title: str
    folder: str
    synthetic: bool
    classes: list[str]
    training: SubsetCheck
    test: SubsetCheck
    per_class: dict[str, ClassCheck]
    tally: Tally
    dropped: dict[str, int]
    loss: str | None
    features: list[FeatureCheck]
    video_files: int
    missing_video_files: int


def check_data(
    dataset: str, root: str | Path | None = None, features: str | Path | None = None
) -> DataCheck:
    """Read a data set's annotations and every value of its features, and count what is there.

    Args:
        dataset: The data set's name.
        root: The data root; by default `$FPAD_BENCH_DATA`, or else your data folder.
        features: A name or a path; by default all of the data set's features.
    """
    loaded, loss = read_dataset(dataset, root, features)
    ids = sorted(loaded.training | loaded.test)
    sources: list[str | Path | None] = [features] if features else [*feature_names(loaded)]
    if not sources and any(loaded.home("features").glob("[!.]*")):
        sources = [None]
    paths = videos_in(loaded.home("videos"))
    files = {canonical_id(name) for path in paths for name in (path.name, path.stem)}
    present = sum(find_id(video_id, files) is not None for video_id in ids)
    return DataCheck(
        dataset=loaded.name,
        title=loaded.card.title,
        folder=str(reference.ROOT / loaded.name if loaded.shipped else loaded.folder),
        synthetic=loaded.card.synthetic,
        classes=loaded.classes,
        training=_subset(loaded.training, loaded.card.training_videos),
        test=_subset(loaded.test, loaded.card.test_videos),
        per_class=_per_class(loaded),
        tally=loaded.tally,
        dropped=loaded.dropped,
        loss=loss,
        features=[_features(loaded, source, ids) for source in sources],
        video_files=present,
        missing_video_files=len(ids) - present,
    )


def _subset(videos: Videos, official: int | None) -> SubsetCheck:
    instances = sum(len(video.instances) for video in videos.values())
    missing = max(official - len(videos), 0) if official else None
    durations = [video.duration or 0 for video in videos.values()]
    hours = sum(durations) / 3600 if all(durations) else None
    return SubsetCheck(len(videos), instances, official, missing, hours)


def _per_class(dataset: Dataset) -> dict[str, ClassCheck]:
    lengths: dict[str, tuple[list[float], ...]] = {name: ([], []) for name in dataset.classes}
    for side, videos in enumerate((dataset.training, dataset.test)):
        for start, end, label in (one for video in videos.values() for one in video.instances):
            lengths[label][side].append(end - start)
    return {
        name: ClassCheck(len(training), len(test), round(median(training + test), 3))
        for name, (training, test) in lengths.items()
    }


def _features(dataset: Dataset, source: str | Path | None, ids: list[str]) -> FeatureCheck:
    features = open_features(dataset, source)
    features.check(ids)
    features.digest(ids)  # Validates the values, and spares the first run the hashing.
    missing = [video_id for video_id in ids if not features.has(video_id)]
    card, count = features.card, len(ids) - len(missing)
    return FeatureCheck(
        features.name, card.backbone, card.pretrained_on, features.width, count, missing
    )
