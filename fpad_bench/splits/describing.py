"""What a split says of each novel class: its closest pretraining and base classes."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.overlap.matcher.cached import closest_classes
from fpad_bench.overlap.published import published_neighbours
from fpad_bench.overlap.review import Review
from fpad_bench.overlap.tables import overlap_rows, reviewed_as
from fpad_bench.overlap.vocabularies import Vocabulary, vocabulary_hash
from fpad_bench.splits.split import Closest, Split


def described(
    split: Split, against: Sequence[Vocabulary] = (), reviews: Sequence[Review] = ()
) -> Split:
    """With each novel class's closest pretraining and base classes, and the hash of it all."""
    from fpad_bench.common.hashing import digest  # Brings NumPy, which listing does without.

    if not re.fullmatch(r"\w[\w.+-]{0,99}", split.name):
        raise UserError(f"{split.name!r} cannot name a split. Use letters, digits and _ . + -.")
    dataset = reviewed_as(split.dataset, split.classes)
    pretraining = {
        vocabulary.name: {
            row.name: Closest(
                row.relation, row.matches[0].name if row.matches else "", reviewed=row.reviewed
            )
            for row in overlap_rows(split.classes, vocabulary, dataset, reviews)
            if row.name in split.novel
        }
        for vocabulary in against
    }
    recipe = replace(
        split.recipe,
        vocabularies={vocabulary.name: vocabulary_hash(vocabulary) for vocabulary in against},
        review_hash=digest(msgspec.to_builtins(reviews)) if reviews and against else "",
    )
    base = _published_closest_base(split) or _matched_closest_base(split)
    return replace(
        split, recipe=recipe, closest_pretraining=pretraining, closest_base=base
    ).sealed()


def closest_base(split: Split) -> dict[str, Closest]:
    """From the published table where there is one, since it improves and split files cannot."""
    return _published_closest_base(split) or split.closest_base


def _published_closest_base(split: Split) -> dict[str, Closest] | None:
    neighbours, base = published_neighbours(split.dataset), set(split.base)
    if not neighbours.keys() >= {*split.novel, *base}:
        return None
    return {
        name: next(
            (Closest(n.relation, n.name, n.score) for n in neighbours[name] if n.name in base),
            Closest("none"),
        )
        for name in split.novel
    }


def _matched_closest_base(split: Split) -> dict[str, Closest]:
    nearest = zip(split.novel, closest_classes(split.novel, split.base), strict=True)
    return {name: Closest(match.relation, match.name, match.score) for name, match in nearest}


def note_unreviewed(split: Split) -> None:
    for vocabulary, closest in split.closest_pretraining.items():
        if unjudged := [name for name, one in closest.items() if not one.reviewed]:
            note(
                f"Against {vocabulary}, the matcher alone judged {examples(unjudged, 3)}, and it "
                "misses some overlaps. No run is `controlled` until a review covers them: see "
                "`fpad-bench overlap --write-review`."
            )
