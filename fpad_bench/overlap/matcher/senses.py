"""WordNet senses, with what the matcher asks of them worked out once and only when asked."""

import re
from functools import cache, cached_property

from nltk.corpus.reader.wordnet import Synset

from fpad_bench.overlap.matcher.wordnet import wordnet

DEEDS = ("noun.act", "noun.event")
THINGS = tuple(
    f"noun.{kind}"
    for kind in ("artifact", "animal", "food", "plant", "body", "object", "substance")
)
_MAX_STEPS = 3
_MAX_KINDS = 40
_LEAST_DEPTH = 5
_SPORT_ROOTS = ("sport", "game", "athletic_contest", "field_event", "martial_art", "bodybuilding")


class Sense:
    def __init__(self, synset: Synset) -> None:
        self.synset = synset
        self.name: str = synset.name()
        self.kind: str = synset.lexname()
        self.is_verb = self.kind.startswith("verb")

    @cached_property
    def parents(self) -> list["Sense"]:
        return sorted(map(_sense_of, self.synset.hypernyms()), key=lambda sense: sense.name)

    @cached_property
    def ancestors(self) -> dict["Sense", int]:
        """Every hypernym, with the number of steps up to it."""
        found = dict.fromkeys(self.parents, 1)
        for parent in self.parents:
            if self not in parent.parents:  # WordNet 3.0 holds one loop of two verbs.
                for ancestor, steps in parent.ancestors.items():
                    found.setdefault(ancestor, steps + 1)
        return found

    @cached_property
    def near_ancestors(self) -> list["Sense"]:
        """Verb hierarchies are shallow, so a step up a verb's goes further than a noun's."""
        most = _MAX_STEPS - self.is_verb
        return [ancestor for ancestor, steps in self.ancestors.items() if steps <= most]

    @cached_property
    def is_vague(self) -> bool:
        """Too general to stand for its kinds, as "move" and "event" are."""
        is_shallow = not self.is_verb and len(self.ancestors) < _LEAST_DEPTH
        return is_shallow or wordnet().hyponym_count(self.synset) > _MAX_KINDS

    @cached_property
    def fields(self) -> list["Sense"]:
        """The sports that WordNet files this sense under: a dunk belongs to basketball."""
        owners = [self, *(ancestor for ancestor in self.near_ancestors if not ancestor.is_verb)]
        topics = {_sense_of(topic) for owner in owners for topic in owner.synset.topic_domains()}
        for owner in owners:
            if owner.kind == "noun.act" and not owner.is_sport and "_" in owner.name:
                topics.update(senses_of(owner.name.partition("_")[0], "n", 1))
        return sorted((topic for topic in topics if topic.is_one_sport), key=lambda s: s.name)

    @cached_property
    def is_sport(self) -> bool:
        return not self.is_verb and self.synset.offset() in sport_offsets()

    @cached_property
    def is_one_sport(self) -> bool:
        """Tennis or gymnastics, but not a category such as court games."""
        return self.is_sport and not re.search(r"(game|sport|contest)\.n", self.name)

    @cached_property
    def derived(self) -> list["Sense"]:
        """The senses of other parts of speech that share its root: removal and remove."""
        lemmas = self.synset.lemmas()
        forms = {form.synset() for one in lemmas for form in one.derivationally_related_forms()}
        return sorted(map(_sense_of, forms), key=lambda sense: sense.name)

    def is_a(self, *names: str) -> bool:
        return any(sense.name in names for sense in (self, *self.ancestors))

    def path_to(self, ancestor: "Sense") -> str:
        if self is ancestor:
            return self.name
        step = next(up for up in self.parents if up is ancestor or ancestor in up.ancestors)
        return f"{self.name} > {step.path_to(ancestor)}"


@cache
def sense_at(pos: str, offset: int) -> Sense:
    return Sense(wordnet().synset_from_pos_and_offset(pos, offset))


def senses_of(lemma: str | None, pos: str, most: int | None = None) -> list[Sense]:
    return [sense_at(pos, offset) for offset in wordnet().offsets(lemma or "", pos)[:most]]


def sports_of(lemma: str | None) -> list[Sense]:
    offsets = wordnet().offsets(lemma or "", "n")
    return [sense_at("n", offset) for offset in offsets if offset in sport_offsets()]


@cache
def sport_offsets() -> frozenset[int]:
    """Sports and games. Their names are what class lists most often use in a special sense."""
    found = [wordnet().synset(f"{root}.n.01") for root in _SPORT_ROOTS]
    for synset in found:
        found += synset.hyponyms()
    return frozenset(synset.offset() for synset in found)


def _sense_of(synset: Synset) -> Sense:
    return sense_at(synset.pos(), synset.offset())
