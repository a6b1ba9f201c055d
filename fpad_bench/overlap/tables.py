"""Overlap tables: published where they can be, else the matcher's, with reviews applied."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import bundled
from fpad_bench.common.progress import note
from fpad_bench.overlap.matcher.cached import matched
from fpad_bench.overlap.relations import MAX_MATCHES, ClassOverlap, best_first
from fpad_bench.overlap.review import Review, read_review
from fpad_bench.overlap.vocabularies import (
    Vocabulary,
    VocabularySource,
    built_in_with,
    is_built_in,
    load_vocabularies,
    plain,
)

FORMAT = "fpad_bench/overlap"
MAX_CLASSES = 5_000
# The data sets that have a review and published tables, which ActivityNet's versions share.
FAMILIES = {"thumos14": "thumos14", "activitynet12": "activitynet", "activitynet13": "activitynet"}


class Overlap(msgspec.Struct, frozen=True, kw_only=True):
    """`labelled_by` says whose verdicts the rows marked `reviewed` hold."""

    format: str = FORMAT
    format_version: int = 1
    vocabularies: list[str]
    labelled_by: list[str]
    classes: list[ClassOverlap]

    @property
    def is_reviewed(self) -> bool:
        return all(row.reviewed for row in self.classes)


def find_overlap(
    classes: Sequence[str],
    vocabularies: VocabularySource | Sequence[VocabularySource],
    *,
    dataset: str | None = None,
    review: bool | str | Path = True,
) -> Overlap:
    """Each class's closest relation to the union of the vocabularies, with the evidence.

    A vocabulary is a built-in name, the path of a class list, or a `Vocabulary`. The published
    review applies when `dataset` is a built-in one, or `classes` are exactly its classes. `review`
    is False for the matcher alone, or the path of a review of your own to apply on top.
    """
    if isinstance(classes, str) or not 0 < len(classes) <= MAX_CLASSES:
        raise UserError(f"Give a list of 1 to {MAX_CLASSES:,} class names.")
    loaded = load_vocabularies(vocabularies)
    if not loaded:
        raise UserError("Give at least one vocabulary.")
    if dataset not in FAMILIES and (known := built_in_with(classes)):
        dataset = known.name
    family = FAMILIES.get(dataset or "") if review else None
    own = [] if isinstance(review, bool) else [_own_review(Path(review), classes, loaded)]
    reviews = ([published_review(family)] if family else []) + own
    tables = []
    for vocabulary in loaded:
        usable = family and not own and is_built_in(vocabulary)
        rows = _published_rows(family, vocabulary.name) if family and usable else {}
        missing = [name for name in classes if name not in rows]
        rows = rows | {row.name: row for row in reviewed_rows(missing, vocabulary, reviews)}
        tables.append([_credited(rows[name], vocabulary) for name in classes])
    merged = [_union(rows) for rows in zip(*tables, strict=True)]
    credits = [one.labelled_by or "your review" for one in reviews]
    return Overlap(
        vocabularies=[vocabulary.name for vocabulary in loaded],
        labelled_by=credits if any(row.reviewed for table in tables for row in table) else [],
        classes=merged,
    )


def reviewed_rows(
    classes: Sequence[str], vocabulary: Vocabulary, reviews: Sequence[Review]
) -> list[ClassOverlap]:
    """The matcher runs only for the classes that no review settles."""
    unsettled = [name for name in classes if not any(r.settles(name, vocabulary) for r in reviews)]
    found = {row.name: row for row in matched(unsettled, vocabulary)} if unsettled else {}
    rows = [found.get(name, ClassOverlap(name, "none", ())) for name in classes]
    for review in reviews:
        rows = [review.applied(row, vocabulary) for row in rows]
    return [replace(row, matches=row.matches[:MAX_MATCHES]) for row in rows]


@cache
def published_review(family: str) -> Review:
    return read_review(bundled("splits") / "reviews" / f"{family}.toml")


def table_path(family: str, vocabulary: str) -> Path:
    return bundled("splits") / "overlap" / family / f"{vocabulary}.json"


@cache
def _published_rows(family: str, vocabulary: str) -> dict[str, ClassOverlap]:
    table = read_document(table_path(family, vocabulary), Overlap, FORMAT, 1)
    return {row.name: row for row in table.classes}


def _own_review(path: Path, classes: Sequence[str], vocabularies: list[Vocabulary]) -> Review:
    review = read_review(path)
    spelt = {plain(name): name for name in classes}
    if strays := [repr(name) for name in review.classes if plain(name) not in spelt]:
        raise UserError(f"{path}: no class is called {examples(strays)}. Mend the spelling.")
    listed = {pair.name for verdict in review.classes.values() for pair in verdict.pairs()}
    known = {name for vocabulary in vocabularies for name in vocabulary.by_plain_name}
    if unused := sorted(repr(name) for name in listed if plain(name) not in known):
        note(f"{path}: not in these vocabularies, so not applied: {examples(unused)}.")
    return replace(review, classes={spelt[plain(name)]: v for name, v in review.classes.items()})


def _credited(row: ClassOverlap, vocabulary: Vocabulary) -> ClassOverlap:
    matches = tuple(replace(match, vocabulary=vocabulary.name) for match in row.matches)
    return replace(row, matches=matches)


def _union(rows: Sequence[ClassOverlap]) -> ClassOverlap:
    matches = tuple(best_first(match for row in rows for match in row.matches)[:MAX_MATCHES])
    return ClassOverlap(
        rows[0].name,
        matches[0].relation if matches else "none",
        matches,
        reviewed=all(row.reviewed for row in rows),
        understood=bool(matches) or all(row.understood for row in rows),
        reason=next((row.reason for row in rows if row.reason), ""),
    )
