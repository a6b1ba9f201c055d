"""Class names against a vocabulary: by the lexicon, and by WordNet where the lexicon is silent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from fpad_bench.overlap.matcher.compare import Verdict, compare, compare_with_object, share_object
from fpad_bench.overlap.matcher.kinship import neighbourhood, relate
from fpad_bench.overlap.matcher.mentions import mentions
from fpad_bench.overlap.matcher.readings import object_reading, readings
from fpad_bench.overlap.matcher.terms import Reading
from fpad_bench.overlap.matcher.understanding import is_english_list, is_understood
from fpad_bench.overlap.relations import ClassOverlap, Match, best_first, overlaps
from fpad_bench.overlap.vocabularies import Vocabulary, plain

_FIRM = 0.8  # A mention with this score accounts for most of the name's words.
_Verdicts = Iterator[tuple[str, Verdict]]


def match_classes(names: Sequence[str], vocabulary: Vocabulary) -> list[ClassOverlap]:
    """Every match of each name. A pair's relation does not depend on the rest of either list."""
    judges = [_WordNetJudge(vocabulary).verdicts]
    if not vocabulary.synsets:
        judges.append(_LexiconJudge(vocabulary).verdicts)
    is_legible = is_english_list(names) and (
        bool(vocabulary.synsets) or is_english_list(vocabulary.classes)
    )
    rows = []
    for name in names:
        found = [
            Match(other, relation, evidence, round(score, 2))
            for verdicts in judges
            for other, (relation, score, evidence) in verdicts(name)
        ]
        best: dict[str, Match] = {}
        for match in best_first(sorted(found, key=lambda match: match.name)):
            best.setdefault(match.name, match)
        matches = tuple(best.values())
        relation = matches[0].relation if matches else "none"
        understood = overlaps(relation, "direct") or (is_legible and is_understood(name))
        rows.append(ClassOverlap(name, relation, matches, understood=understood))
    return rows


class _LexiconJudge:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.spelt = vocabulary.by_plain_name
        self.near = defaultdict(list)
        for other in vocabulary.classes:
            for mention in mentions(other):
                for activity in neighbourhood(mention.activity):
                    self.near[activity].append((other, mention))

    def verdicts(self, name: str) -> _Verdicts:
        if plain(name) in self.spelt:
            yield self.spelt[plain(name)], Verdict("same", 1.0, "the same name")
        for own in mentions(name):
            near = (
                pair for activity in neighbourhood(own.activity) for pair in self.near[activity]
            )
            for other, mention in dict.fromkeys(near):
                if verdict := relate(own, mention):
                    yield other, verdict


class _WordNetJudge:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.shows_objects = bool(vocabulary.synsets)
        self.entries = _entries(vocabulary)
        self.saying, self.implying = defaultdict(list), defaultdict(list)
        for at, (_, reading) in enumerate(self.entries):
            for clue in reading.said:
                self.saying[clue].append(at)
            for clue in reading.clues:
                self.implying[clue].append(at)

    def verdicts(self, name: str) -> _Verdicts:
        for reading in readings(name):
            candidates = {at for clue in reading.clues for at in self.saying.get(clue, ())}
            candidates.update(at for clue in reading.said for at in self.implying.get(clue, ()))
            for other, other_reading in (self.entries[at] for at in sorted(candidates)):
                if verdict := self._verdict(name, reading, other, other_reading):
                    yield other, verdict

    def _verdict(self, name: str, own: Reading, other: str, theirs: Reading) -> Verdict | None:
        """The more the lexicon knows of the two names, the less WordNet may guess."""
        if self.shows_objects:
            return compare_with_object(own, theirs)
        if is_placed(name) and is_placed(other):
            return share_object(own, theirs)
        verdict = compare(own, theirs, word_for_word=is_placed(name) or is_placed(other))
        is_kind = verdict and verdict.relation in ("narrower", "broader")
        return None if is_kind and _is_entry(name) and _is_entry(other) else verdict


def _is_entry(name: str) -> bool:
    """Whether the lexicon itself lists what this is a kind of, and what its kinds are."""
    return any(mention.extent in ("whole", "setting") for mention in mentions(name))


@cache
def is_placed(name: str) -> bool:
    """Whether the lexicon knows which activity this is, and not only its verb."""
    return any(
        mention.activity.scope != "verb"
        and (mention.extent == "whole" or (mention.extent != "gear" and mention.score >= _FIRM))
        for mention in mentions(name)
    )


def _entries(vocabulary: Vocabulary) -> list[tuple[str, Reading]]:
    if vocabulary.synsets:
        pairs = zip(vocabulary.classes, vocabulary.synsets, strict=True)
        return [(name, object_reading(name, offset)) for name, offset in pairs]
    return [(name, reading) for name in vocabulary.classes for reading in readings(name)]
