"""Overlap tables: published where they can be, else the matcher's, with reviews applied."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from fpad_bench.common.errors import UserError
from fpad_bench.overlap.matcher.cached import matched
from fpad_bench.overlap.own_reviews import own_reviews
from fpad_bench.overlap.published import FAMILIES, published_review, published_rows
from fpad_bench.overlap.relations import MAX_MATCHES, ClassOverlap, Overlap, best_first, overlaps
from fpad_bench.overlap.review import Review
from fpad_bench.overlap.vocabularies import (
    Vocabulary,
    VocabularySource,
    built_in_with,
    load_vocabularies,
)

MAX_CLASSES = 5_000


def find_overlap(
    classes: Sequence[str],
    vocabularies: VocabularySource | Sequence[VocabularySource],
    *,
    dataset: str | None = None,
    review: bool | str | Path = True,
    root: str | Path | None = None,
) -> Overlap:
    """Each class's closest relation to the union of the vocabularies, with the evidence.

    Args:
        classes: The class names.
        vocabularies: Each a built-in name, the path of a class list, or a `Vocabulary`.
        dataset: Whose classes they are. Its published review applies, and the reviews that you
            keep for it. A built-in data set is also known by its whole list of classes.
        review: False for the matcher alone, or the path of a review to apply in place of those
            that you keep.
        root: The data root.
    """
    loaded, dataset, own = overlap_inputs(classes, vocabularies, dataset, review, root)
    tables = [overlap_rows(classes, vocabulary, dataset, own) for vocabulary in loaded]
    return Overlap(
        vocabularies=[vocabulary.name for vocabulary in loaded],
        labelled_by=review_credits(tables, loaded, dataset, own),
        classes=[shortened(union(rows)) for rows in zip(*tables, strict=True)],
    )


def overlap_inputs(
    classes: Sequence[str],
    vocabularies: VocabularySource | Sequence[VocabularySource],
    dataset: str | None,
    review: bool | str | Path,
    root: str | Path | None,
) -> tuple[list[Vocabulary], str | None, list[Review]]:
    """The vocabularies, the data set whose published review applies, and the user's reviews."""
    if isinstance(classes, str) or not 0 < len(classes) <= MAX_CLASSES:
        raise UserError(f"Give a list of 1 to {MAX_CLASSES:,} class names.")
    loaded = load_vocabularies(vocabularies)
    if not loaded:
        raise UserError("Give at least one vocabulary.")
    if not review:
        return loaded, None, []
    own = own_reviews(classes, loaded, None if review is True else review, dataset, root)
    return loaded, reviewed_as(dataset, classes), own


def reviewed_as(dataset: str | None, classes: Sequence[str]) -> str | None:
    """A built-in data set's review holds for a copy of it under any name."""
    known = None if dataset in FAMILIES else built_in_with(classes)
    return known.name if known and known.name in FAMILIES else dataset


def overlap_rows(
    classes: Sequence[str], vocabulary: Vocabulary, dataset: str | None, own: Sequence[Review] = ()
) -> list[ClassOverlap]:
    """A row for each class against one vocabulary. Where a user's reviews differ, all count."""
    table = {} if own else published_rows(dataset, vocabulary)
    if all(name in table for name in classes):
        rows = [table[name] for name in classes]
    else:
        rows = reviewed_rows(classes, vocabulary, published_review(dataset, vocabulary), own)
    return [
        replace(row, matches=tuple(replace(m, vocabulary=vocabulary.name) for m in row.matches))
        for row in rows
    ]


def reviewed_rows(
    classes: Sequence[str],
    vocabulary: Vocabulary,
    published: Review | None,
    own: Sequence[Review] = (),
) -> list[ClassOverlap]:
    """The matcher runs only if some class is settled by no review."""
    by_published = published.settled(classes, vocabulary) if published else set()
    by_own = [review.settled(classes, vocabulary) for review in own]
    if by_published.union(*by_own).issuperset(classes):
        rows = [ClassOverlap(name, "none", ()) for name in classes]
    else:
        rows = matched(classes, vocabulary)
    if published:
        rows = [published.applied(row, vocabulary, row.name in by_published) for row in rows]

    def with_own(row: ClassOverlap) -> ClassOverlap:
        settling = [row.name in settled for settled in by_own]
        # A match that only the matcher found must not come back through a partial review.
        start = replace(row, matches=()) if any(settling) else row
        applied = [r.applied(start, vocabulary, s) for r, s in zip(own, settling, strict=True)]
        changed = [one for one in applied if one is not start]
        if not changed:
            return row
        return replace(union(changed), reviewed=row.reviewed or any(settling))

    return list(map(with_own, rows))


def union(rows: Sequence[ClassOverlap]) -> ClassOverlap:
    """One class's rows as one."""
    matches = tuple(best_first(dict.fromkeys(match for row in rows for match in row.matches)))
    relation = matches[0].relation if matches else "none"
    return ClassOverlap(
        rows[0].name,
        relation,
        matches,
        reviewed=all(row.reviewed for row in rows),
        understood=overlaps(relation, "direct") or all(row.understood for row in rows),
        reason=next((row.reason for row in rows if row.reason), ""),
    )


def shortened(row: ClassOverlap) -> ClassOverlap:
    return replace(row, matches=row.matches[:MAX_MATCHES])


def review_credits(
    tables: Sequence[Sequence[ClassOverlap]],
    vocabularies: Sequence[Vocabulary],
    dataset: str | None,
    own: Sequence[Review],
) -> list[str]:
    """Who gave the verdicts in these tables, if they hold any."""
    if not any(row.reason for table in tables for row in table):
        return []
    reviews = [*(published_review(dataset, one) for one in vocabularies), *own]
    return list(dict.fromkeys(one.labelled_by or "your review" for one in reviews if one))
