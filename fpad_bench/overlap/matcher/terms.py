"""The parts of a class name, as the matcher compares them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal

from fpad_bench.overlap.matcher.senses import DEEDS, THINGS, Sense, senses_of
from fpad_bench.overlap.matcher.tokens import Token
from fpad_bench.overlap.matcher.words import (
    base_form,
    halves,
    is_gerund,
    is_known,
    respellings,
    stem,
    telling,
    without_final_e,
)

_USUAL_SENSES = 4

Clue = str | Sense
Role = Literal["verb", "deed", "thing", "open"]


@dataclass(frozen=True, eq=False)
class Term:
    """A word or compound. Its role is `verb` before an object ("curling hair"), `deed` for another
    -ing form, `thing` beside either, and `open` where the name does not show ("brush_hair")."""

    token: Token
    role: Role
    senses: tuple[Sense, ...]
    sport: Sense | None = None

    @cached_property
    def text(self) -> str:
        return " ".join(self.token.words)

    @cached_property
    def spelling(self) -> str:
        return "".join(self.token.words)

    @cached_property
    def is_foreign(self) -> bool:
        """WordNet lacks the word as it is written."""
        return not is_known(self.spelling) and self.token.lemma.isalpha()

    @cached_property
    def clues(self) -> frozenset[Clue]:
        """What the term says. It can only be met by a name that says or implies some of this."""
        initial = [f"{self.spelling[:2]}?"] if self.is_foreign else []
        words = chain(self.keys, self.parts, *self.spellings_apart, initial)
        return frozenset((*words, *self.kinds, *self.sports))

    @cached_property
    def sports(self) -> list[Sense]:
        """Its own sport, the one that it is a move of, and their nearest families."""
        own = [self.sport] if self.sport and self.role != "verb" else []
        own += [field for sense in self.senses for field in sense.fields]
        families = [parent for sport in own for parent in sport.parents]
        return [sport for sport in own + families if sport.is_one_sport]

    @cached_property
    def keys(self) -> frozenset[str]:
        """Equal for the same word however it is inflected, spaced or misspelt."""
        *first, last = self.token.words
        written = self.spelling
        guesses = respellings(written)[:3] if self.token.lemma in respellings(written) else ()
        joined = {"".join([*first, stem(last)]), stem(written)}
        return frozenset((*map(without_final_e, joined), *map(stem, guesses)))

    @cached_property
    def parts(self) -> tuple[str, ...]:
        words = self.token.words
        words = words if len(words) > 1 else halves(words[0]) or ()
        return tuple(stem(word) for word in words if word not in ("and", "of", "the"))

    @cached_property
    def spellings_apart(self) -> list[tuple[str, ...]]:
        """Its parts, and those of a compound's synonyms: a jump rope is a skipping rope."""
        names = [name for s in self.senses if self.parts for name in s.synset.lemma_names()]
        apart = [tuple(map(stem, name.split("_"))) for name in names]
        return [parts for parts in (self.parts, *apart) if len(parts) > 1]

    @cached_property
    def open_parts(self) -> frozenset[str]:
        """The words that keep their meaning in a compound. A bass guitar is a guitar and a golf
        swing is golf, but table tennis is not tennis, nor is a hammer throw hammering."""
        *modifiers, head = self.token.words
        if not modifiers:
            return frozenset()
        lineage = {up for sense in self.senses for up in (sense, *sense.near_ancestors)}
        heads = {*senses_of(base_form(head, "n"), "n"), *senses_of(head, "n")}
        keeps_head = not self.senses or is_gerund(head) or not lineage.isdisjoint(heads)
        sports = [word for word in modifiers if any(s.is_sport for s in senses_of(word, "n", 1))]
        return frozenset(map(stem, [*sports, head] if keeps_head else sports))

    @cached_property
    def kinds(self) -> tuple[Sense, ...]:
        """The senses whose kinds it includes: for "dancing ballet", the noun "dancing" too."""
        nouns = senses_of(self.token.lemma, "n", 1) if self.role == "verb" else []
        return (*self.senses, *(noun for noun in nouns if noun.kind in DEEDS))

    @cached_property
    def weight(self) -> float:
        return telling(self.token.lemma)

    @property
    def acts(self) -> bool:
        return self.role in ("verb", "deed")

    @cached_property
    def is_object(self) -> bool:
        """Something that is seen, or a word so rare that sharing it means something."""
        return not self.acts and (self.weight == 1 or self.kind in THINGS)

    @property
    def kind(self) -> str:
        return self.senses[0].kind if self.senses else ""

    def wider_senses(self, most: int | None = None) -> list[Sense]:
        """The senses to try once the rest of the name has matched."""
        nouns = [] if self.acts else senses_of(base_form(self.token.lemma, "n"), "n", 3)
        verbs = (
            [] if self.role == "thing" else senses_of(base_form(self.token.lemma, "v"), "v", most)
        )
        return [*self.senses, *nouns, *verbs]


@dataclass(frozen=True, eq=False)
class Reading:
    """`terms` must be matched. `setting`, from brackets or a place, only offers more to match."""

    terms: tuple[Term, ...]
    setting: tuple[Term, ...] = ()
    excluded: frozenset[str] = frozenset()

    @cached_property
    def everything(self) -> tuple[Term, ...]:
        return self.terms + self.setting

    @cached_property
    def said(self) -> set[Clue]:
        return {*self.verb_senses, *(clue for term in self.everything for clue in term.clues)}

    @cached_property
    def verb_senses(self) -> list[Sense]:
        """The usual senses of a name that is one bare verb, commonest first."""
        if len(self.everything) != 1 or not self.terms[0].acts or self.terms[0].sport:
            return []
        return senses_of(base_form(self.terms[0].token.lemma, "v"), "v", _USUAL_SENSES)

    @cached_property
    def clues(self) -> set[Clue]:
        """What it says, and what that implies."""
        clues = set(self.said)
        for sense in (sense for term in self.everything for sense in term.senses):
            clues.update(sense.near_ancestors)
        return clues

    @cached_property
    def fields(self) -> list[Term]:
        """The sports that its brackets tie it to: "rings (gymnastics)" are no other rings."""
        return [term for term in self.setting if term.sport and term.sport.is_one_sport]

    @cached_property
    def acts(self) -> bool:
        return any(term.acts for term in self.terms)
