"""The lexicon's phrases, indexed by their words."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from fpad_bench.overlap.lexicon.entries import Activity, activities, word_lists
from fpad_bench.overlap.matcher.sentences import (
    LINKING,
    PARTICLES,
    TAKES_ON_OR_IN,
    is_minor,
    key_of,
)
from fpad_bench.overlap.matcher.tokens import words_of
from fpad_bench.overlap.matcher.words import halves, is_gerund, is_known, misspells, misspells_short

Field = Literal["names", "kinds", "gear"]


@dataclass(frozen=True, eq=False)
class Phrase:
    """A name must say one key of each slot. `takes_object` is for "ironing something"."""

    activity: Activity
    field: Field
    slots: tuple[frozenset[str], ...]
    starts_with_verb: bool
    takes_object: bool


class Index:
    def __init__(self) -> None:
        self.by_spelling: dict[str, list[Activity]] = defaultdict(list)
        self.by_key: dict[str, list[Phrase]] = defaultdict(list)
        self.words: set[str] = set()
        for activity in activities().values():
            for text in (activity.name, *activity.names, *activity.alone):
                if "/" not in text:
                    self.by_spelling[" ".join(words_of(text))].append(activity)
            # A name that needs its brackets, as "curling (sport)" does, holds only as it is spelt.
            names = [text for text in (activity.name, *activity.names) if "(" not in text]
            self._add(activity, "names", names)
            self._add(activity, "kinds", activity.kinds)
            self._add(activity, "gear", activity.gear)

    def _add(self, activity: Activity, field: Field, texts: list[str] | tuple[str, ...]) -> None:
        for text in texts:
            parts = [[_parts(choice) for choice in slot.split("/")] for slot in text.split()]
            self.words.update(word for slot in parts for choice in slot for word in choice)
            takes_object = ("something",) in parts[-1] or activity.scope == "verb"
            slots = _slots([slot for slot in parts if ("something",) not in slot])
            is_verb = is_gerund(parts[0][0][0]) or activity.scope == "verb"
            self._file(Phrase(activity, field, _keys(slots), is_verb, takes_object))
            if len(slots) == 2 and not is_verb:
                joined = [[first + second for first in slots[0] for second in slots[1]]]
                self._file(Phrase(activity, field, _keys(joined), False, False))

    def _file(self, phrase: Phrase) -> None:
        for key in phrase.slots[-1]:
            self.by_key[key].append(phrase)

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self.words)

    def knows(self, word: str) -> bool:
        return is_known(word) or is_minor(word) or word in self.words or key_of(word) in self.by_key

    def mended(self, word: str) -> tuple[str, ...]:
        """An unknown word as the lexicon's word that it misspells, or as the two that it joins."""
        if word in word_lists().informal:
            return (word_lists().informal[word],)
        if self.knows(word):
            return (word,)
        if word.endswith("in") and self.knows(f"{word}g") and is_gerund(f"{word}g"):
            return (f"{word}g",)
        near = process.extract(word, self._sorted_words, scorer=OSA.distance, score_cutoff=2)
        slips = (one for one, _, _ in near if misspells(word, one) or misspells_short(word, one))
        meant = next(slips, None)
        return (meant,) if meant else halves(word) or (word,)


@cache
def index() -> Index:
    return Index()


_Slot = list[tuple[str, ...]]


@cache
def _parts(choice: str) -> tuple[str, ...]:
    return (choice,) if re.fullmatch("[a-z]+", choice) else tuple(words_of(choice))


def _slots(parts: list[_Slot]) -> list[_Slot]:
    """A particle joins its verb ("put on"), and other linking words are left out.

    A word is not left alone, for "in tears" says more than "tears".
    """
    slots: list[_Slot] = []
    for at, slot in enumerate(parts):
        word = slot[0][0] if len(slot) == len(slot[0]) == 1 else ""
        says_where = word in ("on", "in") and key_of(parts[0][0][0]) not in TAKES_ON_OR_IN
        if slots and word in PARTICLES and (at == len(parts) - 1 or (at == 1 and not says_where)):
            slots[-1] = [(*choice, word) for choice in slots[-1]]
        elif not all(len(choice) == 1 and choice[0] in LINKING for choice in slot):
            slots.append(slot)
    if len(slots) == 1 < len(parts):
        return [[sum(choices, ()) for choices in product(*parts)]]
    return slots


def _keys(slots: list[_Slot]) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(key_of(*choice) for choice in slot) for slot in slots)
