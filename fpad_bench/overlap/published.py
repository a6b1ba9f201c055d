"""The reviews and tables that ship with the package, so that built-in data needs no WordNet."""

from functools import cache
from pathlib import Path

import msgspec

from fpad_bench.common.documents import read_document, read_json
from fpad_bench.common.locations import bundled
from fpad_bench.overlap.relations import OVERLAP_FORMAT, ClassOverlap, Overlap, Relation
from fpad_bench.overlap.review import Review, read_review
from fpad_bench.overlap.vocabularies import Vocabulary, is_built_in

# The data sets that have a review and tables, which ActivityNet's versions share.
FAMILIES = {
    "thumos14": "thumos14",
    "multithumos": "multithumos",
    "activitynet12": "activitynet",
    "activitynet13": "activitynet",
}
# Its motions are nothing like the real activities of their names, so it has a review alone.
TOY = "toy"


class Neighbour(msgspec.Struct, frozen=True, array_like=True):
    """Another class of the same data set, and how a class stands to it."""

    name: str
    relation: Relation
    score: float | None


def published_review(dataset: str | None, vocabulary: Vocabulary) -> Review | None:
    """ImageNet and the built-in data sets have reviews of their own.

    A name means other things there: ImageNet's "cricket" is not the game.
    """
    if dataset == TOY:
        return review_named(TOY) if review_named(TOY).covers(vocabulary) else None
    if dataset not in FAMILIES:
        return None
    family = FAMILIES[dataset]
    if vocabulary.name in FAMILIES and review_named(f"{family}_datasets").covers(vocabulary):
        return review_named(f"{family}_datasets")
    return review_named(f"{family}_imagenet" if vocabulary.synsets else family)


@cache
def review_named(name: str) -> Review:
    return read_review(bundled("splits") / "reviews" / f"{name}.toml")


def published_rows(dataset: str | None, vocabulary: Vocabulary) -> dict[str, ClassOverlap]:
    """By class name; empty unless both the data set and the vocabulary are built in."""
    if dataset not in FAMILIES or not is_built_in(vocabulary):
        return {}
    return _rows(table_path(FAMILIES[dataset], vocabulary.name))


def published_neighbours(dataset: str) -> dict[str, list[Neighbour]]:
    """Each class's nearest other classes, nearest first; empty for a user's own data set."""
    if dataset == TOY:
        return {name: [] for name in review_named(TOY).classes}
    return _neighbours(neighbours_path(FAMILIES[dataset])) if dataset in FAMILIES else {}


def table_path(family: str, vocabulary: str) -> Path:
    return bundled("splits") / "overlap" / family / f"{vocabulary}.json"


def neighbours_path(family: str) -> Path:
    return bundled("splits") / "neighbours" / f"{family}.json"


@cache
def _rows(path: Path) -> dict[str, ClassOverlap]:
    return {row.name: row for row in read_document(path, Overlap, OVERLAP_FORMAT, 1).classes}


@cache
def _neighbours(path: Path) -> dict[str, list[Neighbour]]:
    return read_json(path, dict[str, list[Neighbour]])
