"""What a class name means: its telling terms, each in the senses that its neighbours allow."""

from functools import cache
from typing import NamedTuple

from fpad_bench.overlap.matcher.senses import DEEDS, THINGS, Sense, sense_at, senses_of, sports_of
from fpad_bench.overlap.matcher.terms import Reading, Role, Term
from fpad_bench.overlap.matcher.tokens import Token, Wording, wordings
from fpad_bench.overlap.matcher.words import (
    FILLERS,
    FUNCTION_WORDS,
    HANDLING,
    base_form,
    is_gerund,
    root_noun,
    stem,
)

_DOINGS = ("noun.act", "noun.person")
_PLACES = ("area.n.05", "location.n.01", "building.n.01")


class _Place(NamedTuple):
    follows_verb: bool = False
    played: bool = False
    alone: bool = False


@cache
def readings(name: str) -> tuple[Reading, ...]:
    return tuple(map(_read, wordings(name)))


def object_reading(name: str, offset: int) -> Reading:
    """A class that is a known noun sense, as ImageNet's are."""
    token = Token(tuple(name.casefold().split()), name.casefold().replace(" ", "_"))
    return Reading((Term(token, "thing", (sense_at("n", offset),)),))


def _read(wording: Wording) -> Reading:
    tokens, places = _without_place(wording.tokens)
    tokens = [token for token in tokens if token.lemma not in FUNCTION_WORDS] or tokens
    filler = ""
    if len(tokens) > 1 and stem(tokens[0].lemma) in FILLERS:
        filler, tokens = stem(tokens[0].lemma), tokens[1:]
    elif len(tokens) > 1 and tokens[-1].lemma == "playing":
        filler, tokens = "play", tokens[:-1]
    qualifiers = [token for token in wording.qualifiers if token.lemma not in FUNCTION_WORDS]
    fields = {sport for token in tokens + qualifiers for sport in sports_of(token.lemma)}
    has_deed = any(map(_is_deed, tokens))
    terms = []
    for at, token in enumerate(tokens):
        role: Role = "thing" if has_deed or filler in HANDLING else "open"
        if _is_deed(token):
            role = "verb" if not all(map(_is_deed, tokens[at + 1 :])) else "deed"
        follows_verb = filler == "use" or any(map(_is_deed, tokens[:at]))
        others = fields - set(sports_of(token.lemma))
        place = _Place(follows_verb, filler == "play", len(tokens) == 1)
        terms.append(_term(token, role, others, place))
    setting = [_term(token, "thing", set(), _Place()) for token in qualifiers + places]
    excluded = frozenset(map(stem, wording.excluded)) - FUNCTION_WORDS
    return Reading(tuple(terms), tuple(setting), excluded)


def _without_place(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """Cutting in a kitchen is any cutting."""
    words = [token.lemma for token in tokens if token.lemma not in ("a", "the")]
    if len(words) > 2 and words[-2] in ("in", "at"):
        place = senses_of(base_form(words[-1], "n"), "n", 1)
        if place and place[0].is_a(*_PLACES):
            return tokens[:-1], tokens[-1:]
    return tokens, []


def _is_deed(token: Token) -> bool:
    is_phrasal = is_gerund(token.words[0]) and token.words[-1] in FUNCTION_WORDS
    return is_gerund(token.words[-1]) or is_phrasal


def _term(token: Token, role: Role, fields: set[Sense], place: _Place) -> Term:
    noun = token.lemma if sports_of(token.lemma) else base_form(token.lemma, "n")
    verb = base_form(token.lemma, "v")
    if any(field.is_one_sport for field in fields):
        # A sport in the name picks the sense: in cricket, bowling is a throw.
        every = senses_of(noun, "n") + senses_of(verb, "v")
        if chosen := [sense for sense in every if not fields.isdisjoint(sense.fields)]:
            return Term(token, role, tuple(chosen))
    if role in ("verb", "deed"):
        senses, sports = _deed_senses(token.lemma, noun, verb, has_object=role == "verb")
    else:
        senses, sports = _noun_senses(noun, verb if role == "open" else None, place)
    return Term(token, role, tuple(dict.fromkeys(senses)), next(iter(sports), None))


def _deed_senses(
    word: str, noun: str | None, verb: str | None, has_object: bool
) -> tuple[list[Sense], list[Sense]]:
    sports, verbs = sports_of(noun)[:2], senses_of(verb, "v", 2)
    derived = [form for sport in sports for form in sport.derived]
    if sports and verbs and not any(v in derived or v.synset.topic_domains() for v in verbs):
        # The sport of curling has nothing to do with the everyday verb.
        return (
            (verbs[:1], []) if has_object else (sports + [v for v in derived if v.is_verb], sports)
        )
    deeds = [sense for sense in senses_of(noun, "n", 3) if sense.kind in DEEDS][:1]
    if deeds and not has_object:
        verbs = [sense for sense in senses_of(verb, "v") if sense in deeds[0].derived] or verbs
    senses = verbs[:1] if has_object and verbs else sports + deeds + verbs[:1]
    return senses or senses_of(root_noun(word), "n", 1), sports


def _noun_senses(
    noun: str | None, verb: str | None, place: _Place
) -> tuple[list[Sense], list[Sense]]:
    """`verb` is the word as a verb, where the name leaves that open."""
    follows_verb, played, alone = place
    sports, nouns = sports_of(noun)[:2], senses_of(noun, "n", 3)
    is_compound = not (noun or "").isalnum()
    may_be_sport = sports and (not follows_verb or sports[0] is nouns[0])
    if may_be_sport and (played or not verb or sports[0] in nouns[:2]):
        return sports + nouns if is_compound else sports, sports
    if played:
        instruments = [s for s in senses_of(noun, "n") if s.is_a("musical_instrument.n.01")]
        nouns = instruments[:1] or nouns
    senses = nouns if is_compound else [sense for sense in nouns[:2] if sense.kind == nouns[0].kind]
    if follows_verb:
        return [sense for sense in nouns if sense.kind in THINGS][:1] + senses, []
    # Beside other words, a rare sporting sense is unlikely: "draw sword" is no poker.
    deeds = sports if alone and sports else [s for s in nouns if s.kind in DEEDS and not s.is_sport]
    derived = [form for sense in nouns[:1] if sense.kind in _DOINGS for form in sense.derived]
    verbs = senses_of(verb, "v", 1) or [
        form for form in derived if form.is_verb and _has_root(form, noun)
    ]
    return senses + deeds[:1] + verbs, []


def _has_root(verb: Sense, noun: str | None) -> bool:
    return any(name[:3] == (noun or "")[:3] for name in verb.synset.lemma_names())
