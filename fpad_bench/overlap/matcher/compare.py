"""The relation between two readings. No rule here, or below it, names a class."""

from typing import NamedTuple

from fpad_bench.overlap.matcher.links import Link, defined_link, firm_link, same_word, wider_link
from fpad_bench.overlap.matcher.senses import Sense
from fpad_bench.overlap.matcher.terms import Reading, Term
from fpad_bench.overlap.matcher.words import TELLING
from fpad_bench.overlap.relations import Relation

_LEAST_SHARE = 0.4
_LEAST_DEPTH = 7
_LIGHT_VERBS = {"take", "have", "give"}


class Verdict(NamedTuple):
    relation: Relation
    score: float
    evidence: str


class _Cover(NamedTuple):
    """Every term of a name, met within another name, which may say more."""

    links: list[Link]
    extra: list[Term]

    @property
    def is_exact(self) -> bool:
        return not self.extra and not any(link.narrows for link in self.links)

    def verdict(self, relation: Relation) -> Verdict:
        weight = sum(link.term.weight for link in self.links)
        met = sum(link.strength * link.term.weight for link in self.links)
        unmet = sum(term.weight for term in self.extra) / 2
        evidence = "; ".join(dict.fromkeys(link.evidence for link in self.links))
        return Verdict(relation, met / (weight + unmet), evidence)


def compare(name: Reading, other: Reading) -> Verdict | None:
    """How `name` stands to `other`."""
    within, around = _cover(other, name), _cover(name, other)
    exact = [cover for cover in (within, around) if cover and cover.is_exact]
    if within and around and not exact:
        exact = [within, around]
    if exact:
        return max(cover.verdict("same") for cover in exact)
    if within:
        return within.verdict("narrower")
    if around:
        return around.verdict("broader")
    return _same_verb(name, other) or _within_one_sport(name, other) or _related(name, other)


def compare_with_object(name: Reading, picture: Reading) -> Verdict | None:
    """A picture of an accordion shares its object with playing one, and no more."""
    [thing] = picture.terms
    is_gear = thing.kind == "noun.artifact"
    for term in name.terms:
        evidence = None if term.sport and not is_gear else _shared_object(term, thing)
        if is_gear and (term.acts or term.sport) and not term.keys.isdisjoint(_leading(thing)):
            evidence = f"{term.text} in {thing.senses[0].name}"
        if evidence:
            return Verdict("related", term.weight / sum(t.weight for t in name.terms) / 2, evidence)
    return None


def _leading(thing: Term) -> set[str]:
    return {*thing.keys, *thing.parts[:1]}


def _cover(general: Reading, specific: Reading) -> _Cover | None:
    if sum(term.clues.isdisjoint(specific.clues) for term in general.terms) > 1:
        return None  # Only one term may be met in a less usual sense.
    found = {term: firm_link(term, general, specific) for term in general.terms}
    missing = [term for term, link in found.items() if link is None]
    if missing and (len(found) == 1 or len(missing) > 2):
        return None
    for term in missing:
        found[term] = defined_link(term, general, specific)
    links = [link for link in found.values() if link]
    used = {by for link in links for by in link.by}
    if links and len(links) == len(found) - 1:
        [term] = [term for term in missing if not found[term]]
        link = wider_link(term, [by for by in specific.terms if by not in used])
        # Two guesses make no match: a kind of the object needs a synonym of the verb.
        is_anchored = any(one.is_literal or one.is_defined for one in links)
        if link and (is_anchored or (term.role != "thing" and not link.narrows)):
            links.append(link)
            used.update(link.by)
    if len(links) < len(found) or not links:
        return None
    cover = _Cover(links, [term for term in specific.terms if term not in used])
    if used.isdisjoint(specific.terms) and not any(by.sport for by in used):
        return None
    if any(not term.keys.isdisjoint(general.excluded) for term in cover.extra):
        return None
    is_rewording = cover.is_exact and all(link.is_literal for link in links)
    return cover if is_rewording or _keeps_its_sense(general, specific, cover) else None


def _keeps_its_sense(general: Reading, specific: Reading, cover: _Cover) -> bool:
    """Whether the shorter name still means the same inside the longer."""
    says_more = cover.extra or any(link.narrows and link.is_literal for link in cover.links)
    if says_more and not all(firm_link(field, general, specific) for field in general.fields):
        return False
    if cover.extra and any(link.is_defined for link in cover.links):
        return False
    if len(general.terms) > 1:
        literal = [link for link in cover.links if link.is_literal]
        agree = all(_roles_agree(link, specific) for link in literal)
        return agree and not (
            general.terms[0].role == "verb" and _has_another_object(specific, cover)
        )
    [link] = cover.links
    term, by = link.term, link.by[0]
    if term.sport:
        is_other_sense = same_word(term, by) and not by.sport
        return not is_other_sense or any(term.sport in sense.fields for sense in by.senses)
    if by.sport or not cover.extra:
        return True
    deeds = [one for one in cover.extra if one.acts]
    if by.role != "thing" or not deeds:
        return _roles_agree(link, specific)
    if all(one.keys <= _LIGHT_VERBS for one in deeds):
        return True
    if term.role == "open" and link.is_literal:
        is_deed = not term.senses or term.kind == "noun.act"
        if is_deed or all(one.role == "deed" for one in deeds):
            return True
    # To ride or fly a thing is to use it, but to mend it is another activity.
    moves = all(any(s.kind == "verb.motion" for s in one.wider_senses(1)) for one in deeds)
    is_gear = by.kind == "noun.artifact" and by.weight > TELLING
    return (general.is_played and link.is_literal) or (moves and is_gear)


def _has_another_object(specific: Reading, cover: _Cover) -> bool:
    """Hand washing clothes is not washing hands."""
    verb, last = specific.terms[-2:] if len(specific.terms) > 1 else specific.terms * 2
    return (
        verb.role == "verb" and verb not in cover.extra and last in cover.extra and last.is_object
    )


def _roles_agree(link: Link, specific: Reading) -> bool:
    """Painting a fence is not fencing, nor is playing drums drumming fingers."""
    if len(link.by) > 1 or not same_word(link.term, link.by[0]):
        return True
    roles = link.term.role, link.by[0].role
    return roles != ("thing", "verb") and not (
        link.term.acts and roles[1] == "thing" and specific.acts
    )


def _same_verb(name: Reading, other: Reading) -> Verdict | None:
    """Nothing picks a bare verb's sense, so a usual one will do if it is the other's commonest."""
    for first, second in ((name, other), (other, name)):
        for sense in first.verb_senses[:1]:
            if sense in second.verb_senses:
                words = f"{name.terms[0].text} = {other.terms[0].text}"
                return Verdict("same", 0.6, f"{words}: {sense.name}")
    return None


def _within_one_sport(name: Reading, other: Reading) -> Verdict | None:
    """Two parts of one sport are related if both are known moves, and in doubt they overlap."""
    for term in name.everything:
        for by in other.everything:
            if term.sport and term.sport is by.sport and not (term.acts and by.acts):
                if not term.sport.is_one_sport:
                    continue
                if _has_move(name, term) and _has_move(other, by):
                    return Verdict("related", 0.5, f"two parts of {term.sport.name}")
                if term in name.terms or by in other.terms:
                    doubt = f"both are within {term.sport.name}, and may be the same part of it"
                    return Verdict("narrower", 0.3, doubt)
    return None


def _has_move(reading: Reading, sport: Term) -> bool:
    rest = [term for term in reading.terms if term is not sport]
    return any(term.acts or any(sport.sport in s.fields for s in term.senses) for term in rest)


def _related(name: Reading, other: Reading) -> Verdict | None:
    lightest = min(sum(term.weight for term in one.terms) for one in (name, other))
    verdicts = []
    for term in name.everything:
        for by in other.everything:
            evidence = _shared_sport(term, by)
            if not (name.fields or other.fields):
                evidence = _shared_object(term, by) or evidence
            if evidence:
                share = min(term.weight, by.weight) / lightest
                if share >= _LEAST_SHARE:
                    verdicts.append(Verdict("related", min(share, 1) / 2, evidence))
    return max(verdicts, default=None)


def _shared_object(term: Term, by: Term) -> str | None:
    if not (term.is_object and by.is_object):
        return None
    if same_word(term, by):
        return f"both involve {term.text}"
    for first, second in ((term, by), (by, term)):
        if not first.keys.isdisjoint(second.open_parts):
            return f"{first.text} in {second.text}"
        for sense in first.senses[:1]:
            for wide in second.senses[:2]:
                if wide is sense or (wide in sense.near_ancestors and _is_specific(wide)):
                    return sense.path_to(wide)
    return None


def _shared_sport(term: Term, by: Term) -> str | None:
    shared = [sport for sport in term.sports if sport in by.sports]
    if shared:
        return f"{term.text} and {by.text} both belong to {shared[0].name}"
    for first, second in ((term, by), (by, term)):
        if first.sport and not first.keys.isdisjoint(second.parts):
            return f"{first.text} in {second.text}"
    return None


def _is_specific(sense: Sense) -> bool:
    return len(sense.ancestors) >= _LEAST_DEPTH and not sense.is_vague
