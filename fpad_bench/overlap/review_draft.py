"""A review file that is filled in by the matcher, and waits for its rows to be confirmed."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable, write_bytes
from fpad_bench.common.progress import note
from fpad_bench.overlap.matcher.cached import nearest_classes
from fpad_bench.overlap.relations import MAX_MATCHES, RELATIONS, ClassOverlap, Match
from fpad_bench.overlap.tables import overlap_inputs, overlap_rows, review_credits, union
from fpad_bench.overlap.vocabularies import Vocabulary, VocabularySource, is_built_in, plain

ENCODER = "sentence-transformers/all-mpnet-base-v2"
_NEAREST = 5
_INSTRUCTIONS = """\
# Check each class below against the pretraining classes. Doubtful classes come first.
#  1. `nearest` holds other pretraining classes that look alike. Copy each one that overlaps, or
#     any other that you know of, to the line that fits. Delete the matches that are wrong.
#       same      the same activity
#       narrower  your class is a kind of it, or a move within it
#       broader   your class includes it
#       related   they share their defining object or scene
#  2. Set `confirmed = true`. This says that the class has no other match in any vocabulary of
#     `complete_for`. A class that is not confirmed counts as unreviewed.
"""


def write_review(
    classes: Sequence[str],
    vocabularies: VocabularySource | Sequence[VocabularySource],
    out: str | Path,
    *,
    dataset: str | None = None,
    review: bool | str | Path = True,
    root: str | Path | None = None,
) -> Path:
    """Write each class with its verdict so far and its nearest pretraining classes, to confirm.

    Args:
        classes: The class names.
        vocabularies: Each a built-in name, the path of a class list, or a `Vocabulary`.
        out: The file to write, which must not exist.
        dataset: Whose classes they are, as in `find_overlap`.
        review: As in `find_overlap`. The classes that it settles are written as confirmed.
        root: The data root.
    """
    path = Path(out).expanduser()
    if path.exists():
        raise UserError(f"{path}: exists, and may hold your verdicts. Choose another file.")
    loaded, dataset, own = overlap_inputs(classes, vocabularies, dataset, review, root)
    check_writable(path.parent)
    classes = list(dict.fromkeys(classes))
    tables = [overlap_rows(classes, vocabulary, dataset, own) for vocabulary in loaded]
    rows = [union(ones) for ones in zip(*tables, strict=True)]
    nearest, doubts = _candidates(rows, loaded)
    order = sorted(rows, key=lambda row: (row.reviewed, row.understood, -doubts[row.name]))
    blocks = [
        _INSTRUCTIONS
        + _lines(
            format="fpad_bench/review",
            format_version=1,
            labelled_by="; ".join(review_credits(tables, loaded, dataset, own)),
            complete_for=[vocabulary.name for vocabulary in loaded],
        ),
        *(_block(row, nearest[row.name]) for row in order),
    ]
    if lists := [vocabulary for vocabulary in loaded if not is_built_in(vocabulary)]:
        spelt_out = "".join(f"{_toml(one.name)} = {_toml(one.classes)}\n" for one in lists)
        blocks.append(
            f"# The class lists as they were reviewed. Leave these.\n[lists]\n{spelt_out}"
        )
    write_bytes(path, "\n".join(blocks).encode())
    return path


def _candidates(
    rows: Sequence[ClassOverlap], vocabularies: Sequence[Vocabulary]
) -> tuple[dict[str, list[str]], dict[str, float]]:
    """Each unreviewed class's look-alikes in each vocabulary, and how doubtful its verdict is."""
    nearest: dict[str, list[str]] = {row.name: [] for row in rows}
    doubts = dict.fromkeys(nearest, 0.0)
    if all(row.reviewed for row in rows):
        return nearest, doubts
    names = list(nearest)
    by_meaning = _ranked_by_encoder(names, vocabularies)
    for vocabulary in vocabularies:
        found = nearest_classes(names, vocabulary, _NEAREST + MAX_MATCHES)
        for row, near in zip(rows, found, strict=True):
            listed = {plain(match.name) for match in _written(row)}
            rankings = [
                by_meaning.get((row.name, vocabulary.name), []),
                [match.name for match in near.classes],
            ]
            fresh = [[name for name in one if plain(name) not in listed] for one in rankings]
            # The matcher's best two stay, since the two rankings miss different things.
            count = 2 if fresh[0] else _NEAREST
            nearest[row.name] += chain(fresh[0][:_NEAREST], fresh[1][:count])
            if not vocabulary.synsets or len(vocabularies) == 1:  # Objects are at most related.
                doubts[row.name] = max(doubts[row.name], near.doubt)
    return nearest, doubts


def _ranked_by_encoder(
    names: Sequence[str], vocabularies: Sequence[Vocabulary]
) -> dict[tuple[str, str], list[str]]:
    """By class and vocabulary; empty without the `hub` extra. It never decides a verdict."""
    if not find_spec("transformers"):
        return {}
    from fpad_bench.common.sentences import embed_sentences

    note(f"Ranking the nearest classes with {ENCODER}.")
    texts = list(dict.fromkeys(chain(names, *(one.classes for one in vocabularies))))
    try:
        vectors = embed_sentences([_as_words(text) for text in texts], ENCODER)
    except UserError as error:
        note(f"{error} The matcher alone ranks the nearest classes.")
        return {}
    row_of = {text: row for row, text in enumerate(texts)}
    ranked = {}
    for vocabulary in vocabularies:
        theirs = vectors[[row_of[name] for name in vocabulary.classes]]
        for name in names:
            order = (-theirs @ vectors[row_of[name]]).argsort(kind="stable")
            best = order[: _NEAREST + MAX_MATCHES]
            ranked[name, vocabulary.name] = [vocabulary.classes[at] for at in best]
    return ranked


def _as_words(name: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).lower()


def _written(row: ClassOverlap) -> list[Match]:
    """Every direct match, since the review will stand for them all, and a few related ones."""
    related: Counter[str] = Counter()
    written: dict[str, Match] = {}
    for match in row.matches:
        related[match.vocabulary] += match.relation == "related"
        if match.relation != "related" or related[match.vocabulary] <= MAX_MATCHES:
            written.setdefault(plain(match.name), match)
    return list(written.values())


def _block(row: ClassOverlap, nearest: Sequence[str]) -> str:
    matches = _written(row)
    verdict = {how: [m.name for m in matches if m.relation == how] for how in RELATIONS[:-1]}
    if row.reason:
        reason = row.reason
    elif matches:
        reason = f"The matcher: {matches[0].evidence}."
    else:
        reason = "The matcher found no match." if row.understood else "The matcher cannot judge it."
    return f"[classes.{_toml(row.name)}]\n" + _lines(
        nearest=list(dict.fromkeys(nearest)), **verdict, reason=reason, confirmed=row.reviewed
    )


def _lines(**values: object) -> str:
    return "".join(f"{name} = {_toml(value)}\n" for name, value in values.items())


def _toml(value: object) -> str:
    """JSON writes strings, numbers and their lists as TOML does, but for the delete character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
