"""The relation between two readings. No rule here, or below it, names a class."""

from typing import NamedTuple

from fpad_bench.overlap.matcher.links import Link, firm_link, same_word, wider_link
from fpad_bench.overlap.matcher.senses import Sense
from fpad_bench.overlap.matcher.terms import Reading, Term
from fpad_bench.overlap.matcher.words import is_ambiguous
from fpad_bench.overlap.relations import Relation

_LEAST_SHARE = 0.4
_LEAST_DEPTH = 7
_EVERYWHERE = ("noun.body", "noun.substance")  # Hands and water define no activity.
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

    @property
    def is_sure(self) -> bool:
        """Word for word, in usual senses. One word alone must have few senses to be a kind."""
        if self.extra or any(
            link.is_far or (link.narrows and link.is_literal) for link in self.links
        ):
            return False
        first, *rest = self.links
        return bool(rest) or not (first.narrows and is_ambiguous(first.by[0].token.lemma))

    def verdict(self, relation: Relation) -> Verdict:
        weight = sum(link.term.weight for link in self.links)
        met = sum(link.strength * link.term.weight for link in self.links)
        unmet = sum(term.weight for term in self.extra) / 2
        evidence = "; ".join(dict.fromkeys(link.evidence for link in self.links))
        return Verdict(relation, met / (weight + unmet), evidence)


def compare(name: Reading, other: Reading, word_for_word: bool) -> Verdict | None:
    """How `name` stands to `other`. With `word_for_word`, neither may say more than the other."""
    within, around = _cover(other, name), _cover(name, other)
    if word_for_word:
        within, around = (cover if cover and cover.is_sure else None for cover in (within, around))
    exact = [cover for cover in (within, around) if cover and cover.is_exact]
    if within and around and not exact:
        exact = [within, around]
    if exact:
        return max(cover.verdict("same") for cover in exact)
    if within:
        return within.verdict("narrower")
    if around:
        return around.verdict("broader")
    if word_for_word:
        return _same_verb(name, other) or share_object(name, other)
    return _same_verb(name, other) or _related(name, other)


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


def share_object(name: Reading, other: Reading) -> Verdict | None:
    """All that WordNet may add for two activities that the lexicon knows."""
    lightest = min(sum(term.weight for term in one.terms) for one in (name, other))
    things = [] if name.fields or other.fields else [term for term in name.terms if term.is_object]
    for term in (thing for thing in things if thing.kind not in _EVERYWHERE):
        share = term.weight / lightest
        if share >= _LEAST_SHARE and any(
            by.is_object and same_word(term, by) for by in other.terms
        ):
            return Verdict("related", min(share, 1) / 3, f"both involve {term.text}")
    return None


def _leading(thing: Term) -> set[str]:
    return {*thing.keys, *thing.parts[:1]}


def _cover(general: Reading, specific: Reading) -> _Cover | None:
    if sum(term.clues.isdisjoint(specific.clues) for term in general.terms) > 1:
        return None  # Only one term may be met in a less usual sense.
    found = {term: firm_link(term, general, specific) for term in general.terms}
    missing = [term for term, link in found.items() if link is None]
    if missing and (len(found) == 1 or len(missing) > 1):
        return None
    links = [link for link in found.values() if link]
    used = {by for link in links for by in link.by}
    if missing:
        [term] = missing
        link = wider_link(term, [by for by in specific.terms if by not in used])
        # Two guesses make no match: a kind of the object needs a synonym of the verb.
        is_anchored = any(one.is_literal for one in links)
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
    is_deed = not term.senses or term.kind == "noun.act" or all(one.role == "deed" for one in deeds)
    return term.role == "open" and link.is_literal and is_deed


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
