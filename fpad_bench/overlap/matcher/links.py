"""How one term of a name is accounted for by the terms of another."""

from typing import NamedTuple

from fpad_bench.overlap.matcher.terms import Reading, Term
from fpad_bench.overlap.matcher.words import is_slip, misspells

_WIDER_SENSES = 4
_FAR_SENSES = 6


class Link(NamedTuple):
    """`term` is met by `by`. It `narrows` if `by` is only a kind, or a part, of it."""

    term: Term
    by: tuple[Term, ...]
    strength: float
    narrows: bool
    evidence: str

    @property
    def is_literal(self) -> bool:
        return self.strength >= _PART

    @property
    def is_far(self) -> bool:
        return self.strength == _WIDER


_WORD, _PART, _SYNONYM, _KIND, _WIDER = 1.0, 0.95, 0.9, 0.8, 0.6


def firm_link(term: Term, own: Reading, other: Reading) -> Link | None:
    """By the words themselves, or by the senses in which both names use them."""
    if term.clues.isdisjoint(other.clues):
        return None
    for by in other.everything:
        if same_word(term, by):
            return Link(term, (by,), _WORD, False, _shown(term, "=", by))
    for parts in term.spellings_apart:
        holders = [next((by for by in other.everything if p in _words(by)), None) for p in parts]
        if all(holders):
            found = tuple(dict.fromkeys(filter(None, holders)))
            narrows = any(len(by.parts) > len(parts) for by in found)
            shown = f"{term.text} = {' + '.join(by.text for by in found)}"
            return Link(term, found, _PART if parts == term.parts else _SYNONYM, narrows, shown)
    spelt = {key for one in own.everything for key in one.keys}
    for by in other.everything:
        if not term.keys.isdisjoint(by.parts) and spelt.issuperset(by.parts):
            return Link(term, (by,), _PART, False, _shown(term, "in", by))
        if not term.keys.isdisjoint(by.open_parts):
            return Link(term, (by,), _PART, True, _shown(term, "in", by))
    for by in other.everything:
        for sense in by.senses:
            if sense in term.senses:
                return Link(term, (by,), _SYNONYM, False, f"{_shown(term, '=', by)}: {sense.name}")
    return next(filter(None, (_kind_link(term, by, other) for by in other.everything)), None)


def _kind_link(term: Term, by: Term, other: Reading) -> Link | None:
    for sense in by.senses:
        for wide in term.kinds:
            if wide in sense.near_ancestors and not wide.is_vague:
                return Link(term, (by,), _KIND, True, sense.path_to(wide))
            if wide in sense.fields and not any(
                one.sport for one in other.everything if one is not by
            ):
                return Link(term, (by,), _KIND, True, f"{sense.name} is a term of {wide.name}")
    return None


def wider_link(term: Term, candidates: list[Term]) -> Link | None:
    """By less usual senses: polishing shoes is shining shoes."""
    for by in candidates:
        if term.acts and by.acts and is_slip(term.spelling, by.spelling):
            return Link(term, (by,), _WIDER, False, _shown(term, "=", by))
        usual = {*term.wider_senses(_WIDER_SENSES), *by.wider_senses(_WIDER_SENSES)}
        for sense in by.wider_senses():
            if sense in usual and sense in term.wider_senses():
                return Link(term, (by,), _WIDER, False, f"{_shown(term, '=', by)}: {sense.name}")
        for sense in by.wider_senses(_WIDER_SENSES):
            for wide in sense.near_ancestors:
                if wide in term.wider_senses(_FAR_SENSES if wide in sense.parents else 1):
                    return Link(term, (by,), _WIDER, True, sense.path_to(wide))
    return None


def same_word(first: Term, second: Term) -> bool:
    if not first.keys.isdisjoint(second.keys):
        return True
    return first.is_foreign and second.is_foreign and misspells(first.spelling, second.spelling)


def _words(term: Term) -> set[str]:
    return {*term.keys, *term.parts}


def _shown(term: Term, joint: str, by: Term) -> str:
    return f"both say {term.text}" if term.text == by.text else f"{term.text} {joint} {by.text}"
