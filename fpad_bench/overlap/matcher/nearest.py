"""Each name's nearest classes, matched or not, and how far the matcher's verdict is in doubt."""

from collections.abc import Sequence
from functools import cache

from fpad_bench.overlap.matcher.cached import Nearest
from fpad_bench.overlap.matcher.match import match_classes
from fpad_bench.overlap.matcher.readings import readings
from fpad_bench.overlap.matcher.senses import Sense
from fpad_bench.overlap.relations import ClassOverlap, Match, best_first
from fpad_bench.overlap.vocabularies import Vocabulary


def find_nearest(names: Sequence[str], vocabulary: Vocabulary, count: int) -> list[Nearest]:
    return [_nearest(row, vocabulary, count) for row in match_classes(names, vocabulary)]


def _nearest(row: ClassOverlap, vocabulary: Vocabulary, count: int) -> Nearest:
    own = _lineage(row.name)
    alike = {
        other: len(own & _lineage(other)) / max(len(own | _lineage(other)), 1)
        for other in sorted(vocabulary.classes)
    }
    matches = best_first(sorted(row.matches, key=lambda match: -alike[match.name]))
    rest = sorted(alike.keys() - {one.name for one in matches}, key=lambda c: (-alike[c], c))
    matches += [Match(c, "none", "alike in WordNet", round(alike[c], 2)) for c in rest[:count]]
    score = matches[0].score or 0
    doubt = 1 - score if row.overlaps("direct") else 0.5 + score / 2
    return Nearest(row.name, tuple(matches[:count]), round(doubt, 2) if row.understood else 1)


@cache
def _lineage(name: str) -> set[Sense]:
    senses = [sense for one in readings(name) for term in one.terms for sense in term.senses]
    return {up for sense in senses for up in (sense, *sense.ancestors)}
