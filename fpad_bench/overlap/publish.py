"""`python -m fpad_bench.overlap.publish` rewrites the published tables in a checkout."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fpad_bench.common.files import write_bytes
from fpad_bench.overlap.matcher.cached import nearest_classes
from fpad_bench.overlap.published import (
    FAMILIES,
    Neighbour,
    neighbours_path,
    published_review,
    review_named,
    table_path,
)
from fpad_bench.overlap.relations import Overlap, best_first
from fpad_bench.overlap.tables import review_credits, reviewed_rows, shortened
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary, vocabulary_names

# All of THUMOS14. A 50/50 split of ActivityNet has no base class among so many once in a million.
_NEIGHBOURS = 20


def published_tables() -> Iterator[tuple[Path, bytes]]:
    """Each table's path and text: a class a line, so that a new verdict changes one line."""
    for family, dataset in {family: dataset for dataset, family in FAMILIES.items()}.items():
        classes = list(review_named(family).classes)
        for name in vocabulary_names():
            yield table_path(family, name), _overlap_text(dataset, classes, load_vocabulary(name))
        yield neighbours_path(family), _neighbours_text(dataset, classes)


def _overlap_text(dataset: str, classes: list[str], vocabulary: Vocabulary) -> bytes:
    rows = reviewed_rows(classes, vocabulary, published_review(dataset, vocabulary))
    credits = review_credits([rows], [vocabulary], dataset, [])
    empty = Overlap(vocabularies=[vocabulary.name], labelled_by=credits, classes=[])
    lines = b",\n".join(msgspec.json.encode(shortened(row)) for row in rows)
    return msgspec.json.encode(empty).removesuffix(b"]}") + b"\n" + lines + b"\n]}\n"


def _neighbours_text(dataset: str, classes: list[str]) -> bytes:
    """Where a review relates the classes to each other, the matcher only ranks the rest."""
    own, lines = load_vocabulary(dataset), []
    review = published_review(dataset, own)
    for row in nearest_classes(classes, Vocabulary("", tuple(classes)), _NEIGHBOURS + 1):
        matches = list(row.classes)
        if review and review.covers(own):
            judged = {one.name: one for one in best_first(review.classes[row.name].pairs())}
            alike = [replace(one, relation="none") for one in matches if one.name not in judged]
            matches = [*judged.values(), *alike]
        others = [Neighbour(m.name, m.relation, m.score) for m in matches if m.name != row.name]
        lines.append(msgspec.json.encode({row.name: others})[1:-1])
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


if __name__ == "__main__":
    for path, text in published_tables():
        write_bytes(path, text)
