"""A class name as a short sentence: its verb, the verb's object, and the words around them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from fpad_bench.overlap.lexicon.entries import word_lists
from fpad_bench.overlap.matcher.senses import THINGS, senses_of
from fpad_bench.overlap.matcher.tokens import words_of
from fpad_bench.overlap.matcher.words import (
    FILLERS,
    base_form,
    is_gerund,
    sense_count,
    stem,
    without_final_e,
)


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _listed("a an the some any this these those your their his her my our its another both")
PARTICLES = _listed("up ups down off out over away apart together on in")
PREPOSITIONS = (PARTICLES - {"ups", "together"}) | _listed(
    """of at to into onto with from for by through across along around round behind under beneath
    above against between near beside towards toward inside past during like via"""
)
_CONJUNCTIONS = _listed("and or but")
_BEFORE_VERB = _CONJUNCTIONS | {"to", "something"}
_NEW_CLAUSE = _listed("while whilst then before after when as until so because")
PEOPLE = _listed("someone somebody person people man men woman women guy girl boy lady")
LINKING = ARTICLES | PREPOSITIONS | _CONJUNCTIONS | _NEW_CLAUSE
_EMPTY = _listed(
    """is are was be being been it them he she they him who that how each other oneself self himself
    herself themselves yourself something somewhere sth sb"""
)
_FILLERS = FILLERS | {"try", "attempt"}
# The word after one of these may name the activity, as in "have a shave".
LIGHT_VERBS = _FILLERS | _listed("give have take make start begin learn keep let")
# After any other verb, "on" and "in" only say where.
TAKES_ON_OR_IN = _listed("put try slip pull turn switch plug color colour reel fill brush cast go")
_UNSAID = re.compile(r"\(not\b.*?\)|\bwithout\b.*|^[a-z]\d{3}\b", re.IGNORECASE)

Span = tuple[int, ...]


@dataclass(frozen=True)
class Word:
    """`preposition` is the last one before it in its clause. A minor word need not be matched."""

    text: str
    key: str
    clause: int
    preposition: str
    is_minor: bool
    may_be_verb: bool


class Place(NamedTuple):
    """Where a key is said: `exactly`, by a `stand-in`, or by a `kind` of it."""

    span: Span
    how: str = "exactly"


class Sentence:
    def __init__(self, texts: list[str]) -> None:
        self.verb = _main_verb(texts)
        self.subject_size = _subject_size(texts)
        self.words = _tagged(texts, self.verb)
        self.content = frozenset(at for at, word in enumerate(self.words) if not word.is_minor)
        self.places: dict[str, list[Place]] = defaultdict(list)
        for span in self._spans():
            key = key_of(*(texts[at] for at in span))
            self.places[key].append(Place(span))
            for meant in _stood_for().get(key, ()):
                self.places[meant].append(Place(span, "stand-in"))
        for at in sorted(self.content):
            for category in _categories(texts[at]):
                self.places[category].append(Place((at,), "kind"))

    def _spans(self) -> list[Span]:
        """Each word, each run that may be one word, and the verb with a later particle."""
        spans: list[Span] = []
        for at, word in enumerate(self.words):
            if word.text not in ARTICLES:
                runs = (tuple(range(at, at + size)) for size in (1, 2, 3, 4))
                spans += [run for run in runs if run[-1] < len(self.words)]
            if self.verb is not None and at > self.verb + 1 and word.text in PARTICLES:
                spans.append((self.verb, at))
        return [span for span in spans if not self._ends_in_place_word(span)]

    def _ends_in_place_word(self, span: Span) -> bool:
        """In "walking in a park" and "put it on a shelf", the last word is no part of the verb."""
        first, last = self.words[span[0]], self.words[span[-1]]
        if last.text not in ("on", "in") or span[-1] == len(self.words) - 1:
            return False
        return span[0] == self.verb and (first.key not in TAKES_ON_OR_IN or not is_run(span))

    def is_verb(self, at: int) -> bool:
        """Whether the word names what is done: "bread" does not, though chicken is breaded."""
        word = self.words[at]
        if is_gerund(word.text) or at == self.verb:
            return True
        is_led = at > 0 and self.words[at - 1].text in _BEFORE_VERB
        return (is_led or self.verb is None) and not is_thing(word.text)

    def may_command(self, at: int) -> bool:
        """Whether the word may be a verb only by where it stands, as in "iron shirt"."""
        is_first = at == 0 or self.words[at - 1].text in _BEFORE_VERB
        return is_first and not any(is_gerund(word.text) for word in self.words[at:])

    def acts_on_thing(self, verb: Span) -> bool:
        """Whether something that can be seen is this verb's object."""
        for at in range(verb[-1] + 1, len(self.words)):
            word = self.words[at]
            if word.text in LINKING - ARTICLES:
                return False
            if word.text == "something" or (not word.is_minor and is_thing(word.text)):
                return True
        return False

    def narrows(self, at: int) -> bool:
        """Whether the word says what is done, as an object does, and not only where or how."""
        word = self.words[at]
        return not (word.preposition or sense_count(word.text, "r") or at < self.subject_size)

    def modifies_thing(self, at: int) -> bool:
        """Whether the word only begins the name of another thing, as in "golf cart"."""
        compound = "_".join(word.text for word in self.words[at : at + 2])
        return at + 1 < len(self.words) and is_thing(compound)

    def text(self, span: Span) -> str:
        return " ".join(self.words[at].text for at in sorted(span))


def said_words(name: str) -> list[str]:
    """The name's words, without those that it denies, or a code such as "c012" before it."""
    return words_of(_UNSAID.sub(" ", name))


@cache
def key_of(*words: str) -> str:
    """What the inflections of these words share, be they written apart or as one."""
    key = "".join("someone" if word in PEOPLE and len(words) == 1 else stem(word) for word in words)
    return without_final_e(re.sub("(?<=...l)l$", "", key))  # WordNet has "install" and "instal".


def keys_of(texts: list[str]) -> frozenset[str]:
    return frozenset(key_of(*words_of(text)) for text in texts)


def is_minor(word: str) -> bool:
    return _is_empty(word) or word in PARTICLES or key_of(word) in _FILLERS


def is_run(span: Span) -> bool:
    return span[-1] - span[0] == len(span) - 1


@cache
def is_thing(word: str) -> bool:
    """Whether the word, in its commonest sense as a noun, is something that can be seen."""
    nouns = senses_of(base_form(word, "n"), "n", 1)
    return bool(nouns) and nouns[0].kind in THINGS and not sense_count(word, "r")


def _main_verb(texts: list[str]) -> int | None:
    """The first word after the subject, where its form or its neighbour shows it to be a verb."""
    at = next((at for at, text in enumerate(texts) if not _is_empty(text)), None)
    if at is None or is_gerund(texts[at]):
        return at
    follows = texts[at + 1] if at + 1 < len(texts) else ""
    is_usual = key_of(texts[at]) in _usual_verbs()
    is_shown = follows in ARTICLES | PARTICLES | _EMPTY or (at and texts[at - 1] not in ARTICLES)
    return at if base_form(texts[at], "v") and (is_usual or is_shown) else None


def _subject_size(texts: list[str]) -> int:
    """How many words say who acts, as two do in "two kids are swimming"."""
    for at, (text, following) in enumerate(pairwise(texts)):
        if is_gerund(text) or text in PREPOSITIONS:
            break
        nouns = senses_of(base_form(text, "n"), "n", 1)
        is_person = text in PEOPLE or (nouns and nouns[0].kind == "noun.person")
        agrees = base_form(following, "v") and following.endswith("s") != text.endswith("s")
        if is_person and (agrees or following in ("is", "are") or is_gerund(following)):
            return at + 1
    return 0


def _tagged(texts: list[str], verb: int | None) -> list[Word]:
    words: list[Word] = []
    clause, preposition = 0, ""
    for at, text in enumerate(texts):
        if text in _NEW_CLAUSE:
            clause, preposition = clause + 1, ""
        starts_afresh = at and texts[at - 1] in _BEFORE_VERB | _NEW_CLAUSE
        is_free = verb is None or at <= verb or is_gerund(text) or bool(starts_afresh)
        may_be_verb = is_free or (words[verb or 0].key in LIGHT_VERBS and not is_thing(text))
        words.append(Word(text, key_of(text), clause, preposition, is_minor(text), may_be_verb))
        if text in ("up", "out", "away") and at - 1 == verb:
            continue
        if text in PREPOSITIONS or (text == "using" and at != verb):
            preposition = text
    return words


def _is_empty(text: str) -> bool:
    return text in LINKING or text in PEOPLE or text in _EMPTY


@cache
def _usual_verbs() -> frozenset[str]:
    return keys_of(word_lists().upkeep + word_lists().handling) | LIGHT_VERBS


@cache
def _stood_for() -> dict[str, list[str]]:
    meant = defaultdict(list)
    for word, stand_ins in word_lists().stand_ins.items():
        for key in sorted(keys_of(stand_ins)):
            meant[key].append(key_of(word))
    return meant


@cache
def _categories(word: str) -> list[str]:
    nouns = senses_of(base_form(word, "n"), "n", 2)
    if nouns and nouns[0].kind in ("noun.body", "noun.artifact"):
        nouns = nouns[:1]  # A chicken is a food and a bird, but a head is seldom an animal.
    listed = word_lists().categories.items()
    return [key_of(name) for name, synset in listed if any(noun.is_a(synset) for noun in nouns)]
