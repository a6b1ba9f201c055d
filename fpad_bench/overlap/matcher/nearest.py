"""Each name's nearest classes, matched or not, and how far the matcher's verdict is in doubt."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cache

from fpad_bench.overlap.lexicon.entries import Activity, activities
from fpad_bench.overlap.matcher.match import is_placed, match_classes
from fpad_bench.overlap.matcher.mentions import mentions
from fpad_bench.overlap.matcher.readings import object_reading, readings
from fpad_bench.overlap.matcher.sentences import is_minor, key_of, said_words
from fpad_bench.overlap.matcher.terms import Reading
from fpad_bench.overlap.relations import ClassOverlap, Match, Nearest, best_first
from fpad_bench.overlap.vocabularies import Vocabulary

Traits = dict[Hashable, float]
_WORD, _RELATED, _THEME, _OTHER_WORDS, _HYPERNYMS = 0.7, 0.5, 0.6, 0.8, 0.6


def find_nearest(names: Sequence[str], vocabulary: Vocabulary, count: int) -> list[Nearest]:
    """Likeness is the cosine of two names' traits: their words, lexicon entries and hypernyms."""
    holders = defaultdict(list)
    for at, other in enumerate(vocabulary.classes):
        is_object = bool(vocabulary.synsets)
        read = [object_reading(other, vocabulary.synsets[at])] if is_object else readings(other)
        for trait, weight in _traits(other, read).items():
            holders[trait].append((other, weight))
    found = []
    for row in match_classes(names, vocabulary):
        likeness = dict.fromkeys(sorted(vocabulary.classes), 0.0)
        for trait, own in _traits(row.name, readings(row.name)).items():
            for other, weight in holders.get(trait, ()):
                likeness[other] += own * weight
        ranked = _ranked(row, {other: round(value, 6) for other, value in likeness.items()}, count)
        found.append(Nearest(row.name, ranked, _doubt(row, max(likeness.values()))))
    return found


def _ranked(row: ClassOverlap, likeness: dict[str, float], count: int) -> tuple[Match, ...]:
    """Direct overlaps by their score; related classes, and then the rest, by their likeness."""
    matches = sorted(row.matches, key=lambda match: -likeness[match.name])
    direct = best_first(match for match in matches if match.relation != "related")
    related = [match for match in matches if match.relation == "related"]
    taken = {match.name for match in matches}
    rest = sorted((name for name in likeness if name not in taken), key=lambda n: -likeness[n])
    alike = [Match(n, "none", "the most alike", round(likeness[n], 2)) for n in rest[:count]]
    return tuple((direct + related + alike)[:count])


def _doubt(row: ClassOverlap, likeness: float) -> float:
    """A missed leak costs most, so a clean name that the lexicon lacks is the most doubtful."""
    if not row.understood:
        return 1.0
    if row.overlaps("direct"):
        best = row.matches[0]
        is_stated = best.evidence.startswith("lexicon") or best.score == 1
        return round((1 - (best.score or 0)) * 0.6 + (0 if is_stated else 0.3), 2)
    return round((0.15 if is_placed(row.name) else 0.55) + 0.4 * likeness, 2)


def _traits(name: str, read: Sequence[Reading]) -> Traits:
    traits: Traits = defaultdict(float, dict.fromkeys(_content(name), _WORD))
    senses = (sense for one in read for term in one.terms for sense in term.senses)
    lineage = dict.fromkeys(up for sense in senses for up in (sense, *sense.ancestors))
    for sense in lineage:
        traits[sense] = _HYPERNYMS / math.sqrt(len(lineage))
    for mention in mentions(name):
        for trait, weight in _activity_traits(mention.activity).items():
            traits[trait] = max(traits[trait], weight * mention.score)
    length = math.hypot(*traits.values())
    return {trait: weight / length for trait, weight in traits.items()}


@cache
def _activity_traits(activity: Activity) -> Traits:
    traits: Traits = {activities()[name]: _RELATED for name in activity.related}
    for one, steps in {activity: 0, **activity.ancestors}.items():
        traits[one] = 0.8**steps * (0.7 if one.scope == "verb" else 1)
    if activity.scope != "verb":
        traits["theme", activity.theme] = _THEME
    said = Counter(key for text in activity.names + activity.kinds for key in _content(text))
    length = math.hypot(*said.values())
    return traits | {key: _OTHER_WORDS * times / length for key, times in said.items()}


def _content(text: str) -> list[str]:
    return [key_of(word) for word in said_words(text) if not is_minor(word)]
