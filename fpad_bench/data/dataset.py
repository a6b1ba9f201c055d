"""A data set's cleaned truth, divided into training and test videos."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import named_root
from fpad_bench.common.progress import note
from fpad_bench.data import reference
from fpad_bench.data.annotations.losses import loss_in_words
from fpad_bench.data.annotations.reading import annotation_files, read_truth
from fpad_bench.data.annotations.subsets import annotated_subsets, in_subset
from fpad_bench.data.annotations.translation import relabelled
from fpad_bench.data.cards import (
    CARDS,
    Card,
    VideoFacts,
    dataset_names,
    may_use_shipped,
    read_card,
    video_owner,
)
from fpad_bench.data.dialect import PLAIN, lines_to_write
from fpad_bench.data.names import is_file_name, subset_role
from fpad_bench.data.records import AMBIGUOUS, Instance, Video
from fpad_bench.data.tally import Reason, Tally, in_words
from fpad_bench.data.toy.location import cached_toy, dataset_folder

Videos = dict[str, Video]
# Whole numbers are more likely frames where the usual instance or video would last this long.
_LONG_INSTANCE, _LONG_VIDEO = 60, 3600


@dataclass(frozen=True, repr=False)
class Dataset:
    """Videos are sorted by id and hold at least one instance. `tally` accounts for all rows."""

    name: str
    folder: Path
    card: Card
    classes: list[str]
    training: Videos
    test: Videos
    tally: Tally
    #: Whether the annotations are those that ship with the package, and not from `folder`.
    shipped: bool = False

    @property
    def dropped(self) -> dict[str, int]:
        """How many rows were left out, by reason."""
        return self.tally.left_out

    def homes(self, kind: str) -> list[Path]:
        """Where its "features" or "videos" are: its own folder, then that of the videos' owner."""
        names = dict.fromkeys([self.name, video_owner(self.name)])
        return [self.folder.with_name(name) / kind for name in names]

    def home(self, kind: str) -> Path:
        """The first of `homes` that holds anything."""
        homes = self.homes(kind)
        return next((home for home in homes if any(home.glob("[!.]*"))), homes[0])


def load_dataset(
    name: str, root: str | Path | None = None, features: str | Path | None = None
) -> Dataset:
    """Read and clean `<root>/<name>/annotations`.

    Args:
        name: The data set's folder name.
        root: The data root; by default `$FPAD_BENCH_DATA`, or else your data folder. If neither is
            named and that folder lacks a data set that ships, the shipped annotations are read.
        features: The features that will be used. "reference" allows the shipped annotations
            under any root that has none.
    """
    dataset, loss = read_dataset(name, root, features)
    if loss:
        raise UserError(loss)
    return dataset


def read_dataset(
    name: str, root: str | Path | None = None, features: str | Path | None = None
) -> tuple[Dataset, str | None]:
    """As `load_dataset`, but a loss that can move a score is described, and not refused."""
    if not is_file_name(name):
        raise UserError(
            f"{name!r} is not a data set's name. Give the folder's name, and its parent as --data."
        )
    folder = dataset_folder(name, root)
    if folder == cached_toy():
        from fpad_bench.data.toy.folder import toy_folder

        toy_folder()
    card = read_card(folder)
    path = folder / "annotations"
    shipped = not annotation_files(path)
    if shipped:
        if not may_use_shipped(name, root, features):
            raise UserError(_how_to_get(folder, card))
        if named_root(root) or any(folder.glob("[!.]*")):
            note(f"No annotations in {path}: using those that ship with fpad_bench.")
        path = reference.ROOT / name / "annotations"
    truth = read_truth(path, PLAIN if shipped else card)
    videos = _with_class_names(path, truth.videos, card)
    if unsafe := [repr(video_id) for video_id in videos if not is_file_name(video_id)]:
        raise UserError(
            f"{path}: a video id must be a file name without folders, unlike {examples(unsafe)}."
        )
    facts = CARDS.get(video_owner(name), card).videos
    sides = _sides_by_id(path, videos, facts) if facts else _sides(path, videos, card)

    (training, lost), (test, lost_in_test) = (_cleaned(side, card.excluded) for side in sides)
    left_out, used = truth.left_out + lost + lost_in_test, _count(training) + _count(test)
    unused = videos.keys() - sides[0].keys() - sides[1].keys()
    left_out["in neither subset"] = sum(len(videos[video_id].instances) for video_id in unused)
    loss = loss_in_words(path, left_out, used, card)
    loss = loss or loss_in_words(f"{path}, test subset", lost_in_test, _count(test), card)
    if not (training and test):
        raise UserError(loss or f"{path}: a subset has no usable instance ({in_words(+left_out)}).")
    if not truth.is_unit_stated:
        _refuse_likely_frames(path, training | test)
    classes = {i.label for side in (training, test) for v in side.values() for i in v.instances}
    counts = dict[str, int](sorted((+left_out).items()))
    tally = Tally(truth.found, used, counts, truth.files_read, truth.files_skipped)
    return Dataset(name, folder, card, sorted(classes), training, test, tally, shipped), loss


def _count(videos: Videos) -> int:
    return sum(len(video.instances) for video in videos.values())


def _refuse_likely_frames(path: Path, videos: Videos) -> None:
    every = [instance for video in videos.values() for instance in video.instances]
    if any(start % 1 or end % 1 for start, end, _ in every):
        return
    length = median(end - start for start, end, _ in every)
    whole = median(video.duration or video.instances[-1].end for video in videos.values())
    if length > _LONG_INSTANCE or whole > _LONG_VIDEO:
        raise UserError(
            f"{path}: no unit is given, and every time is a whole number. As seconds, the usual "
            f"instance would last {length:,.0f} s and the usual video {whole / 60:,.0f} minutes. "
            'Say that the "time_unit" is "seconds" or, if the times are frames, write:'
            + lines_to_write({"time_unit": "frames", "fps": 25})
        )


def _how_to_get(folder: Path, card: Card) -> str:
    target = folder / "annotations"
    if folder.name not in CARDS:
        return (
            f"No annotations in {target}. The data sets are: "
            f"{examples(dataset_names(folder.parent), 20)}. For one of your own, put a CSV file "
            "there with the columns video, start, end, label, subset and duration."
        )
    offer = f"\nFor the copy that ships with fpad_bench, give --features {reference.NAME}."
    addresses = "".join(f"\n  {download.url}" for download in card.downloads)
    return (
        f"No {card.title} annotations in {target}.\n"
        f"Run `fpad-bench data download {folder.name}`"
        f"{', or put this there:' if addresses else '.'}{addresses}\n"
        f"For features, put in {folder / 'features'} {card.feature_directions}.\n"
        "If your data is elsewhere, give --data ROOT or set FPAD_BENCH_DATA."
        f"{offer if card.ships else ''}"
    )


def _with_class_names(path: Path, videos: Videos, card: Card) -> Videos:
    """A built-in data set's class numbers, in the order of its publisher."""
    labels = {instance.label for video in videos.values() for instance in video.instances}
    if not (card.class_ids and labels and all(map(str.isdigit, labels))):
        return videos
    if unknown := sorted(labels - card.class_ids.keys()):
        raise UserError(
            f"{path}: {card.title} has no class number {examples(unknown)}. "
            'Give the list that names these numbers as "class_names" in dataset.json.'
        )
    return {name: relabelled(video, card.class_ids) for name, video in videos.items()}


def _sides_by_id(path: Path, videos: Videos, facts: VideoFacts) -> tuple[Videos, Videos]:
    def side(prefix: str) -> Videos:
        found = {name: v.completed(facts) for name, v in videos.items() if name.startswith(prefix)}
        if not found:
            raise UserError(f"{path}: no {prefix}* videos. Add the annotations of that subset.")
        return found

    return side(facts.training_prefix), side(facts.test_prefix)


def _sides(path: Path, videos: Videos, card: Card) -> tuple[Videos, Videos]:
    if unplaced := [name for name, video in videos.items() if video.instances and not video.subset]:
        raise UserError(
            f"{path}: no subset is given for {examples(unplaced)}. Add a subset column that says "
            "training or test, or a second table with the columns video and subset "
            "(in BSN's layout, video_info_new.csv)."
        )
    subsets = annotated_subsets(videos)
    training = subset_role(card.training_subset or "training")
    others = set(map(subset_role, subsets)) - {training}
    if card.test_subset:
        test = subset_role(card.test_subset)
    else:
        test = "validation" if others == {"validation"} else "test"
    unclear = not card.training_subset and training not in map(subset_role, subsets)
    # An unknown name beside training and test may be a misspelling of either.
    unclear |= not card.test_subset and (test not in others or bool(others - {test, "validation"}))
    if unclear or training == test:
        raise UserError(
            f"{path}: needs one subset to train on and another to test on, and has: "
            f"{examples(subsets, 10) or 'no instances'}. Call them training and test, or write "
            f'{{"training_subset": "...", "test_subset": "..."}} '
            f"in {path.with_name('dataset.json')}."
        )
    return in_subset(path, videos, training), in_subset(path, videos, test)


def _cleaned(videos: Videos, excluded: frozenset[str]) -> tuple[Videos, Counter[Reason]]:
    cleaned = {}
    faults: Counter[Reason] = Counter()
    for video_id, video in sorted(videos.items()):
        kept: set[Instance] = set()
        for start, end, label in video.instances:
            instance = Instance(round(start, 3) + 0.0, round(end, 3) + 0.0, label)  # No -0.0.
            fault: Reason | None
            fault = "excluded video" if video_id in excluded else _fault(instance, video, kept)
            if fault:
                faults[fault] += 1
            else:
                kept.add(instance)
        if kept:
            cleaned[video_id] = video._replace(instances=tuple(sorted(kept)))
    return cleaned, faults


def _fault(instance: Instance, video: Video, kept: set[Instance]) -> Reason | None:
    if instance.label == AMBIGUOUS:
        return "ambiguous"
    if instance.end <= instance.start:
        return "empty" if instance.end == instance.start else "reversed"
    if video.duration and instance.start >= video.duration:
        return "past the end"
    return "duplicate" if instance in kept else None
