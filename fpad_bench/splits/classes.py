"""What a split needs to know of a data set: its classes, and which of them are tied."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import data_root
from fpad_bench.data.cards import CARDS, Card, read_card
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.overlap.vocabularies import plain
from fpad_bench.splits.draw import find_ties
from fpad_bench.splits.split import load_split

# ActivityNet 1.3 renamed one class of 1.2.
_RENAMED = {"playingvolleyball": "Volleyball", "volleyball": "Playing volleyball"}


class Classes(NamedTuple):
    """`data` holds the annotations, where they were read."""

    dataset: str
    names: list[str]
    ties: list[tuple[str, str]]
    default_novel: int
    data: Dataset | None = None

    def in_one_subset(self) -> list[str]:
        """These cannot be novel: supports come from training videos, and queries from the test."""
        sides = (self.data.training, self.data.test) if self.data else ()
        held = [{i.label for video in side.values() for i in video.instances} for side in sides]
        return [name for name in self.names if any(name not in labels for labels in held)]

    def spelt(self, names: Iterable[str], source: object) -> list[str]:
        """The data set's own spelling of names that differ in case, spacing or version."""
        renamed = _RENAMED if self.dataset.startswith("activitynet") else {}
        known = renamed | {plain(name): name for name in self.names}
        found = {name: name if name in self.names else known.get(plain(name)) for name in names}
        if strays := [name for name, own in found.items() if own not in self.names]:
            nearest = process.extract(strays[0], self.names, processor=plain, limit=1)[0][0]
            raise UserError(
                f"{source}: {self.dataset} has no class {examples(map(repr, strays))}. "
                f"The nearest to {strays[0]!r} is {nearest!r}."
            )
        return sorted(set(filter(None, found.values())))


def classes_of(dataset: str, root: str | Path | None = None) -> Classes:
    """A built-in data set's come from a published split, so they need no annotations."""
    if dataset not in CARDS:
        return annotated_classes(dataset, root)
    split, card = load_split(dataset, "randomSplit1"), read_card(data_root(root) / dataset)
    ties = split.recipe.ties if card.ties else []
    return _with_parts(Classes(dataset, split.classes, ties, card.novel_classes or 0), card)


def classes_with_data(dataset: str, root: str | Path | None = None) -> Classes:
    """With a built-in data set's annotations too, if they are at hand."""
    classes = classes_of(dataset, root)
    with suppress(UserError):
        return classes._replace(data=classes.data or load_dataset(dataset, root))
    return classes


def annotated_classes(dataset: str, root: str | Path | None = None) -> Classes:
    data = load_dataset(dataset, root)
    ties = find_ties([*data.training.values(), *data.test.values()]) if data.card.ties else []
    # A fifth of the classes, as on ActivityNet, but enough for a 5-way episode.
    usual = min(max(len(data.classes) // 5, 5), len(data.classes) - 1)
    classes = Classes(dataset, data.classes, ties, data.card.novel_classes or usual, data)
    return _with_parts(classes, data.card)


def _with_parts(classes: Classes, card: Card) -> Classes:
    """Each declared part is tied to its whole."""
    ties = set(classes.ties)
    for name, parts in card.parts.items():
        source = "`parts` in dataset.json"
        [whole] = classes.spelt([name], source)
        ties.update((part, whole) for part in classes.spelt(parts, source) if part != whole)
    return classes._replace(ties=sorted(ties))
