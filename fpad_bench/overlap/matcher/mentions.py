"""The lexicon's activities that a name mentions. No rule here names an activity."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from typing import Literal, NamedTuple

from fpad_bench.overlap.lexicon.entries import Activity, word_lists
from fpad_bench.overlap.matcher.phrases import Phrase, index
from fpad_bench.overlap.matcher.sentences import (
    ARTICLES,
    LIGHT_VERBS,
    LINKING,
    PARTICLES,
    Place,
    Sentence,
    Span,
    is_run,
    is_thing,
    keys_of,
    said_words,
)
from fpad_bench.overlap.matcher.tokens import words_of
from fpad_bench.overlap.matcher.words import is_ambiguous, is_gerund

# The name is the activity (`whole`), the activity in some `setting`, a `kind` or a move of it, or
# something else that is done with its `gear`.
Extent = Literal["whole", "setting", "kind", "gear"]
_SCORES = {"names": 0.95, "kinds": 0.9, "gear": 0.6}
_GUESSED = 0.9  # What is left of a score when a stand-in or a kind meets a word.
_WIDEST_GAP = 3
_MOST_WAYS = 64  # A name that repeats its words could match one phrase in very many ways.
_MEANS = ("with", "using", "on")
_NEARBY = ("beside", "near", "past")
_LEADS_TO_OBJECT = ("", "of", "off", "from", "out")  # "Wiping dirt off a window" wipes the window.


class Mention(NamedTuple):
    """`words` are those of the name that say it."""

    activity: Activity
    extent: Extent
    words: str
    score: float


class _Found(NamedTuple):
    mention: Mention
    span: frozenset[int]
    is_literal: bool


@cache
def mentions(name: str) -> tuple[Mention, ...]:
    if spelt := index().by_spelling.get(" ".join(words_of(name))):
        meanings = dict.fromkeys(spelt)
        # "Spinning" may mean either of two things, so it does not include all kinds of both.
        extent: Extent = "whole" if len(meanings) == 1 else "setting"
        return tuple(Mention(activity, extent, name, 1.0) for activity in meanings)
    sentence = Sentence([part for word in said_words(name) for part in index().mended(word)])
    phrases = dict.fromkeys(p for key in sentence.places for p in index().by_key.get(key, ()))
    found = [one for phrase in phrases for one in _find(phrase, sentence)]
    kept = [one.mention for one in found if not any(_hides(by, one, sentence) for by in found)]
    best: dict[Activity, Mention] = {}
    for mention in sorted(kept, key=lambda mention: -mention.score):
        best.setdefault(mention.activity, mention)
    return tuple(best.values())


def _hides(wider: _Found, found: _Found, sentence: Sentence) -> bool:
    """The longer phrase wins, so table tennis is no tennis; then the one with fewer guesses."""
    if wider.mention.extent == "gear" and found.mention.extent != "gear":
        return False
    own, other = found.span & sentence.content, wider.span & sentence.content
    if own != other:
        return own < other
    return (wider.is_literal, len(wider.span)) > (found.is_literal, len(found.span))


def _find(phrase: Phrase, sentence: Sentence) -> Iterator[_Found]:
    options = [
        [place for key in sorted(slot & sentence.places.keys()) for place in sentence.places[key]]
        for slot in phrase.slots
    ]
    for places in islice(product(*options), _MOST_WAYS):
        span = tuple(sorted(at for place in places for at in place.span))
        if len(set(span)) == len(span) and _holds(phrase, places, span, sentence):
            extent = _extent(phrase, places, span, sentence)
            is_literal = all(place.how == "exactly" for place in places)
            share = len(sentence.content.intersection(span)) / max(len(sentence.content), 1)
            score = (0.5 + share / 2) * _SCORES[phrase.field] * (1 if is_literal else _GUESSED)
            mention = Mention(phrase.activity, extent, sentence.text(span), round(score, 2))
            yield _Found(mention, frozenset(span), is_literal)


def _holds(phrase: Phrase, places: tuple[Place, ...], span: Span, sentence: Sentence) -> bool:
    """Whether these words stand to each other in the name as they do in the phrase."""
    words = sentence.words
    if sentence.content.isdisjoint(span) and sentence.content:
        return False
    if any(at + 1 not in span and sentence.modifies_thing(at) for at in span):
        return False
    if len(places) == 1:
        return _word_holds(phrase, places[0], sentence)
    between = [at for at in sentence.content.difference(span) if span[0] < at < span[-1]]
    if words[span[0]].clause != words[span[-1]].clause or len(between) > _WIDEST_GAP:
        return False
    if phrase.starts_with_verb:
        return _verb_holds(places, span, between, sentence)
    if len(places) > 2:
        return len(between) <= len(places) - 2
    # Two nouns may swap places only if they stand alone: "throw hammer", but not "rolls back".
    is_broken = any(words[at].text in LINKING for at in range(span[0], span[-1]))
    may_swap = sentence.content <= set(span) and not is_broken
    return not between and (places[0] < places[1] or may_swap)


def _verb_holds(
    places: tuple[Place, ...], span: Span, between: list[int], sentence: Sentence
) -> bool:
    """The verb must act on the phrase's object: laying a book on a table lays no table."""
    words, verb, thing = sentence.words, places[0].span, places[1].span
    if not words[verb[0]].may_be_verb and not (is_run(span) and verb < thing):
        return False
    if len(places) > 2:
        return True
    if thing < verb:
        return not between and not sentence.acts_on_thing(verb)
    has_own_object = words[verb[0] + 1].text == "something" or any(map(sentence.narrows, between))
    return words[thing[0]].preposition in _LEADS_TO_OBJECT or not has_own_object


def _word_holds(phrase: Phrase, place: Place, sentence: Sentence) -> bool:
    """A phrase of one word has no context of its own, so the word's part in the name decides."""
    span, word = place.span, sentence.words[place.span[0]]
    if phrase.field == "gear":
        return len(span) > 1 or not (span[0] == sentence.verb or is_gerund(word.text))
    if place.how != "exactly" or not (is_run(span) or phrase.takes_object):
        return False
    is_all = sentence.content <= set(span)
    if len(span) > 1:
        is_phrasal = sentence.words[span[-1]].text in PARTICLES
        return not is_phrasal or phrase.takes_object or not sentence.acts_on_thing(span)
    if not phrase.starts_with_verb:
        return not is_ambiguous(word.text) or (is_all and word.may_be_verb)
    if phrase.takes_object:
        return sentence.is_verb(span[0]) or sentence.may_command(span[0])
    is_clear = is_gerund(word.text) and not is_ambiguous(word.text)
    if not is_clear and sentence.acts_on_thing(span):
        return False
    return sentence.is_verb(span[0]) or (is_all and not is_thing(word.text))


def _extent(phrase: Phrase, places: tuple[Place, ...], span: Span, sentence: Sentence) -> Extent:
    words = sentence.words
    rest = sentence.content.difference(span)
    verb = "" if sentence.verb is None or sentence.verb in span else words[sentence.verb].key
    if verb in LIGHT_VERBS and phrase.activity.scope != "verb":
        rest -= {sentence.verb}
    first, before = words[span[0]], " ".join(word.text for word in words[: span[0]])
    is_nearby = first.preposition in _NEARBY or (first.preposition == "to" and "next to" in before)
    if is_nearby and not first.may_be_verb:
        return "gear"
    if phrase.field == "gear":
        is_means = words[span[0]].preposition in _MEANS and verb not in _verbs("upkeep")
        is_all = sentence.content <= set(span)
        return "kind" if is_means or verb in _verbs("handling") or is_all else "gear"
    is_upkeep = verb in _verbs("upkeep") - _own_verbs(phrase.activity)
    if is_upkeep and not is_gerund(words[span[0]].text):
        is_object = words[span[0]].clause == 0 and words[span[0] - 1].text not in ("and", "to")
        if is_object and any(is_thing(word.text) for word in words[span[-1] : span[-1] + 2]):
            return "gear"
    narrowing = any(map(sentence.narrows, rest))
    if phrase.field == "kinds" or narrowing or any(place.how == "kind" for place in places):
        return "kind"
    after = words[span[-1] + 1 :]
    says_where = any(word.preposition or word.text in LINKING - ARTICLES for word in after)
    return "setting" if rest or (says_where and phrase.activity.scope == "verb") else "whole"


def _own_verbs(activity: Activity) -> frozenset[str]:
    """Folding is upkeep to a yoga mat, but not to origami."""
    return keys_of([one.name.split()[0] for one in (activity, *activity.ancestors)])


@cache
def _verbs(which: str) -> frozenset[str]:
    return keys_of(getattr(word_lists(), which))
