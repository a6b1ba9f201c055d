"""Class names against a vocabulary, by WordNet alone."""

from collections import defaultdict
from collections.abc import Sequence

from fpad_bench.overlap.matcher.compare import compare, compare_with_object
from fpad_bench.overlap.matcher.readings import is_understood, object_reading, readings
from fpad_bench.overlap.matcher.terms import Reading
from fpad_bench.overlap.relations import ClassOverlap, Match, best_first
from fpad_bench.overlap.vocabularies import Vocabulary, plain


def match_classes(names: Sequence[str], vocabulary: Vocabulary) -> list[ClassOverlap]:
    """Every match of each name. A pair's verdict does not depend on the rest of either list."""
    entries = _entries(vocabulary)
    saying, implying = defaultdict(list), defaultdict(list)
    for at, (_, reading) in enumerate(entries):
        for clue in reading.said:
            saying[clue].append(at)
        for clue in reading.clues:
            implying[clue].append(at)
    spelt = vocabulary.by_plain_name
    is_legible = bool(vocabulary.synsets) or 2 * sum(map(is_understood, vocabulary.classes)) >= len(
        vocabulary.classes
    )
    judge = compare_with_object if vocabulary.synsets else compare
    rows = []
    for name in names:
        found = []
        if plain(name) in spelt and not vocabulary.synsets:
            found.append(Match(spelt[plain(name)], "same", "the same name", 1.0))
        for reading in readings(name):
            candidates = {at for clue in reading.clues for at in saying.get(clue, ())}
            candidates.update(at for clue in reading.said for at in implying.get(clue, ()))
            for other, other_reading in (entries[at] for at in sorted(candidates)):
                if verdict := judge(reading, other_reading):
                    relation, score, evidence = verdict
                    found.append(Match(other, relation, evidence, round(score, 2)))
        best: dict[str, Match] = {}
        for match in best_first(found):
            best.setdefault(match.name, match)
        matches = tuple(best.values())
        relation = matches[0].relation if matches else "none"
        rows.append(
            ClassOverlap(
                name,
                relation,
                matches,
                understood=bool(matches) or (is_legible and is_understood(name)),
            )
        )
    return rows


def _entries(vocabulary: Vocabulary) -> list[tuple[str, Reading]]:
    if vocabulary.synsets:
        pairs = zip(vocabulary.classes, vocabulary.synsets, strict=True)
        return [(name, object_reading(name, offset)) for name, offset in pairs]
    return [(name, reading) for name in vocabulary.classes for reading in readings(name)]
