"""The five relations, the two control levels, and what a verdict holds."""

from collections.abc import Iterable
from typing import Literal, get_args

import msgspec

Relation = Literal["same", "narrower", "broader", "related", "none"]
Level = Literal["direct", "strict"]
RELATIONS: tuple[Relation, ...] = get_args(Relation)
LEVELS: tuple[Level, ...] = get_args(Level)
MAX_MATCHES = 5
OVERLAP_FORMAT = "fpad_bench/overlap"


class Match(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a class stands to one pretraining class. A review's verdict has no score."""

    name: str
    relation: Relation
    evidence: str
    score: float | None = None
    vocabulary: str = ""


class ClassOverlap(msgspec.Struct, frozen=True):
    """A class's closest relation, with its best matches first.

    `reviewed` says that a review decides the relation to the whole vocabulary, not only to some of
    its classes. `understood` is false when no review speaks of the class and the matcher cannot
    read the names, so that `none` says nothing.
    """

    name: str
    relation: Relation
    matches: tuple[Match, ...]
    reviewed: bool = False
    understood: bool = True
    reason: str = ""

    def overlaps(self, level: Level) -> bool:
        return overlaps(self.relation, level)


class Nearest(msgspec.Struct, frozen=True):
    """`classes` holds a name's matches, best first, then the most alike with relation `none`.

    `doubt` runs from 0, for a verdict that the lexicon states, to 1, for a name that is not
    understood. It orders the rows of a review, and is no probability.
    """

    name: str
    classes: tuple[Match, ...]
    doubt: float


class Overlap(msgspec.Struct, frozen=True, kw_only=True):
    """A row for each class. `labelled_by` says whose verdicts the rows hold."""

    format: str = OVERLAP_FORMAT
    format_version: int = 1
    vocabularies: list[str]
    labelled_by: list[str]
    classes: list[ClassOverlap]

    @property
    def is_reviewed(self) -> bool:
        return all(row.reviewed for row in self.classes)


def closest_relation(relations: Iterable[Relation]) -> Relation:
    return min(relations, key=RELATIONS.index, default="none")


def overlaps(relation: Relation, level: Level) -> bool:
    return relation != "none" and (level == "strict" or relation != "related")


def best_first(matches: Iterable[Match]) -> list[Match]:
    """Narrower and broader are equally close, so the score decides between them."""

    def rank(match: Match) -> tuple[int, float, int]:
        order = RELATIONS.index(match.relation)
        score = 1 if match.score is None else match.score
        return order - (match.relation == "broader"), -score, order

    return sorted(matches, key=rank)
