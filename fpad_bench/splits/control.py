"""The control of a split: which classes are clean of the pretraining vocabularies."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.overlap.own_reviews import own_reviews
from fpad_bench.overlap.relations import ClassOverlap, Level
from fpad_bench.overlap.review import Review
from fpad_bench.overlap.tables import overlap_rows, reviewed_as, union
from fpad_bench.overlap.vocabularies import Vocabulary, vocabulary_hash
from fpad_bench.splits.classes import Classes
from fpad_bench.splits.split import Recipe


class Control(NamedTuple):
    """The vocabularies that a split is compared with, and the user's reviews of them."""

    vocabularies: Sequence[Vocabulary]
    reviews: Sequence[Review] = ()

    def rows(self, classes: Classes) -> list[ClassOverlap]:
        dataset = reviewed_as(classes.dataset, classes.names)
        tables = [
            overlap_rows(classes.names, vocabulary, dataset, self.reviews)
            for vocabulary in self.vocabularies
        ]
        return [union(rows) for rows in zip(*tables, strict=True)]

    def applied(self, recipe: Recipe, classes: Classes, level: Level) -> Recipe:
        """The recipe, drawing only from the classes that are clean at `level`."""
        rows = self.rows(classes)
        return replace(
            recipe,
            level=level,
            table_hash=digest({row.name: row.relation for row in rows}),
            vocabularies={one.name: vocabulary_hash(one) for one in self.vocabularies},
            clean=[row.name for row in rows if row.understood and not row.overlaps(level)],
            avoided=sorted({*recipe.avoided, *(row.name for row in rows if not row.understood)}),
        )


def control_of(
    classes: Classes,
    vocabularies: Sequence[Vocabulary],
    review: str | Path | None,
    root: str | Path | None,
) -> Control:
    """Without vocabularies, a review brings those that it is complete for."""
    if not (vocabularies or review):
        return Control([])
    reviews = own_reviews(classes.names, vocabularies, review, classes.dataset, root)
    if not (vocabularies or reviews[0].vocabularies):
        raise UserError(
            f"{review}: its complete_for names no vocabulary whose classes are known, so it needs "
            "a --vocabulary to go by."
        )
    return Control(vocabularies or reviews[0].vocabularies, reviews)
