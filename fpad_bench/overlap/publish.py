"""`python -m fpad_bench.overlap.publish` rewrites the published tables in a checkout."""

import msgspec

from fpad_bench.common.files import write_bytes
from fpad_bench.overlap.tables import (
    FAMILIES,
    Overlap,
    published_review,
    reviewed_rows,
    table_path,
)
from fpad_bench.overlap.vocabularies import load_vocabulary, vocabulary_names


def table_text(family: str, vocabulary: str) -> bytes:
    """A class a line, so that a change of verdict is a change of one line."""
    review = published_review(family)
    rows = reviewed_rows(list(review.classes), load_vocabulary(vocabulary), [review])
    credits = [review.labelled_by] if any(row.reviewed for row in rows) else []
    empty = msgspec.json.encode(Overlap(vocabularies=[vocabulary], labelled_by=credits, classes=[]))
    lines = b",\n".join(map(msgspec.json.encode, rows))
    return empty.removesuffix(b"]}") + b"\n" + lines + b"\n]}\n"


if __name__ == "__main__":
    for family in sorted(set(FAMILIES.values())):
        for name in vocabulary_names():
            write_bytes(table_path(family, name), table_text(family, name))
