"""What a class name means: its telling terms, each in the senses that its neighbours allow."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from fpad_bench.overlap.senses import Sense, sense_at, senses_of, sports_of
from fpad_bench.overlap.tokens import Token, Wording, wordings
from fpad_bench.overlap.words import (
    FILLERS,
    FUNCTION_WORDS,
    HANDLING,
    base_form,
    halves,
    is_gerund,
    is_known,
    respellings,
    root_noun,
    stem,
    telling,
)

_DEEDS = ("noun.act", "noun.event")
_DOINGS = ("noun.act", "noun.person")
_PLACES = ("area.n.05", "location.n.01", "building.n.01")
_THINGS = tuple(
    f"noun.{kind}"
    for kind in ("artifact", "animal", "food", "plant", "body", "object", "substance")
)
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
        initial = [f"{self.spelling[:2]}?"] * self.is_foreign
        return frozenset((*self.aliases, *self.parts, *self.kinds, *self.sports, *initial))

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
        return frozenset({key.removesuffix("e") if len(key) > 5 else key for key in joined}) | set(
            map(stem, guesses)
        )

    @cached_property
    def aliases(self) -> frozenset[str]:
        """Its keys, and for a thing its synonyms': a definition says "bicycle", not "bike"."""
        things = [sense for sense in self.senses if sense.kind in _THINGS]
        names = (name for sense in things for name in sense.synset.lemma_names() if name.isalpha())
        return self.keys | {stem(name) for name in names if self.role == "thing"}

    @cached_property
    def parts(self) -> tuple[str, ...]:
        words = self.token.words
        words = words if len(words) > 1 else halves(words[0]) or ()
        return tuple(stem(word) for word in words if word not in ("and", "of", "the"))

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
        return frozenset(map(stem, sports + [head] * keeps_head))

    @cached_property
    def kinds(self) -> tuple[Sense, ...]:
        """The senses whose kinds it includes: for "dancing ballet", the noun "dancing" too."""
        nouns = senses_of(self.token.lemma, "n", 1) if self.role == "verb" else []
        return (*self.senses, *(noun for noun in nouns if noun.kind in _DEEDS))

    @cached_property
    def weight(self) -> float:
        return telling(self.token.lemma)

    @property
    def acts(self) -> bool:
        return self.role in ("verb", "deed")

    @cached_property
    def is_object(self) -> bool:
        """Something that is seen, or a word so rare that sharing it means something."""
        return not self.acts and (self.weight == 1 or self.kind in _THINGS)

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
    is_played: bool = False

    @cached_property
    def everything(self) -> tuple[Term, ...]:
        return self.terms + self.setting

    @cached_property
    def said(self) -> set[Clue]:
        return {clue for term in self.everything for clue in term.clues}

    @cached_property
    def clues(self) -> set[Clue]:
        """What it says, and what that implies."""
        clues = set(self.said)
        for sense in (sense for term in self.everything for sense in term.senses):
            clues.update(sense.near_ancestors, sense.defining_stems, sense.sport_heads)
        return clues

    @cached_property
    def fields(self) -> list[Term]:
        """The sports that its brackets tie it to: "rings (gymnastics)" are no other rings."""
        return [term for term in self.setting if term.sport and term.sport.is_one_sport]

    @cached_property
    def acts(self) -> bool:
        return any(term.acts for term in self.terms)


@cache
def readings(name: str) -> tuple[Reading, ...]:
    return tuple(map(_read, wordings(name)))


def object_reading(name: str, offset: int) -> Reading:
    """A class that is a known noun sense, as ImageNet's are."""
    token = Token(tuple(name.casefold().split()), name.casefold().replace(" ", "_"))
    return Reading((Term(token, "thing", (sense_at("n", offset),)),))


def is_understood(name: str) -> bool:
    """Whether WordNet knows a word of the name, and the name is no code such as "class 12"."""
    words = [word for one in readings(name) for term in one.terms for word in term.token.words]
    lemmas = [term.token.lemma for one in readings(name) for term in one.terms]
    numbered = any(character.isdigit() for character in name) and len(set(words)) <= 2
    return not numbered and any(len(word) > 2 and is_known(word) for word in words + lemmas)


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
        terms.append(_term(token, role, others, follows_verb, filler == "play"))
    setting = [_term(token, "thing", set()) for token in qualifiers + places]
    excluded = frozenset(map(stem, wording.excluded)) - FUNCTION_WORDS
    return Reading(tuple(terms), tuple(setting), excluded, filler == "play")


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


def _term(
    token: Token, role: Role, fields: set[Sense], follows_verb: bool = False, played: bool = False
) -> Term:
    noun = token.lemma if sports_of(token.lemma) else base_form(token.lemma, "n")
    verb = base_form(token.lemma, "v")
    if fields:
        # A sport in the name picks the sense: in cricket, bowling is a throw.
        every = senses_of(noun, "n") + senses_of(verb, "v")
        if chosen := [sense for sense in every if not fields.isdisjoint(sense.fields)]:
            return Term(token, role, tuple(chosen))
    if role in ("verb", "deed"):
        senses, sports = _deed_senses(token.lemma, noun, verb, has_object=role == "verb")
    else:
        senses, sports = _noun_senses(noun, verb if role == "open" else None, follows_verb, played)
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
    deeds = [sense for sense in senses_of(noun, "n", 3) if sense.kind in _DEEDS][:1]
    if deeds and not has_object:
        verbs = [sense for sense in senses_of(verb, "v") if sense in deeds[0].derived] or verbs
    senses = verbs[:1] if has_object and verbs else sports + deeds + verbs[:1]
    return senses or senses_of(root_noun(word), "n", 1), sports


def _noun_senses(
    noun: str | None, verb: str | None, follows_verb: bool, played: bool
) -> tuple[list[Sense], list[Sense]]:
    """`verb` is the word as a verb, where the name leaves that open."""
    sports, nouns = sports_of(noun)[:2], senses_of(noun, "n", 3)
    is_compound = not (noun or "").isalnum()
    may_be_sport = sports and (not follows_verb or sports[0] is nouns[0])
    if may_be_sport and (played or not verb or sports[0] in nouns[:2]):
        return sports + nouns * is_compound, sports
    if played:
        instruments = [s for s in senses_of(noun, "n") if s.is_a("musical_instrument.n.01")]
        nouns = instruments[:1] or nouns
    senses = nouns if is_compound else [sense for sense in nouns[:2] if sense.kind == nouns[0].kind]
    if follows_verb:
        return [sense for sense in nouns if sense.kind in _THINGS][:1] + senses, []
    deeds = sports or [sense for sense in nouns if sense.kind in _DEEDS]
    derived = [form for sense in nouns[:1] if sense.kind in _DOINGS for form in sense.derived]
    verbs = senses_of(verb, "v", 1) or [
        form for form in derived if form.is_verb and _has_root(form, noun)
    ]
    return senses + deeds[:1] + verbs, []


def _has_root(verb: Sense, noun: str | None) -> bool:
    return any(name[:3] == (noun or "")[:3] for name in verb.synset.lemma_names())
