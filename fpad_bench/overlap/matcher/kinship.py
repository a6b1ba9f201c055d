"""The relation between two names, from the activities that they mention."""

from collections.abc import Iterator

from fpad_bench.overlap.lexicon.entries import Activity, activities
from fpad_bench.overlap.matcher.compare import Verdict
from fpad_bench.overlap.matcher.mentions import Mention
from fpad_bench.overlap.matcher.sentences import key_of

_STEP = 0.9  # What is left of the score with each step up the lexicon.
_MOVE, _RELATED = 0.6, 0.5
_ONLY_A_KIND = 0.9  # The score of a name that is a listed kind, word for word.


def relate(own: Mention, other: Mention) -> Verdict | None:
    """How the name that mentions `own` stands to the name that mentions `other`."""
    score = own.score * other.score
    if own.activity is other.activity and own.extent == other.extent == "whole":
        return Verdict("same", score, f"lexicon: both name {own.activity.name}")
    if own.activity is other.activity and _is_same_kind(own, other):
        return Verdict("same", score, f"lexicon: both name {own.words}")
    if _includes(other, own):
        return Verdict("narrower", score * _STEP ** _steps(own, other), _path(own, other))
    if _includes(own, other):
        return Verdict("broader", score * _STEP ** _steps(other, own), _path(other, own))
    if evidence := _move_in(own, other):
        return Verdict("narrower", score * _MOVE, evidence)
    if evidence := _move_in(other, own):
        return Verdict("broader", score * _MOVE, evidence)
    evidence = _connection(own.activity, other.activity)
    return Verdict("related", score * _RELATED, f"lexicon: {evidence}") if evidence else None


def neighbourhood(activity: Activity) -> Iterator[Activity]:
    """Two activities can only have a relation if one of these is common to them."""
    yield activity
    yield from activity.ancestors
    yield from (activities()[name] for name in activity.related)


def _is_same_kind(own: Mention, other: Mention) -> bool:
    """Both are one listed kind and say no more, as "Kickflip" and "doing kick flips" do."""
    is_all = own.extent == other.extent == "kind" and min(own.score, other.score) >= _ONLY_A_KIND
    return is_all and key_of(*own.words.split()) == key_of(*other.words.split())


def _includes(wide: Mention, narrow: Mention) -> bool:
    """Dancing at a party may be the tango, but walking in a room is not walking the dog."""
    if "gear" not in (wide.extent, narrow.extent) and _is_variant(narrow.activity, wide.activity):
        return True
    if narrow.extent == "gear" or wide.extent not in ("whole", "setting"):
        return False
    if wide.activity is narrow.activity:
        return wide.extent == "whole" or narrow.extent == "kind"
    is_open = wide.extent == "whole" or wide.activity.scope != "verb"
    return is_open and wide.activity in narrow.activity.ancestors


def _is_variant(narrow: Activity, wide: Activity) -> bool:
    """A pass is "(in game)" or "(not in game)", whatever else a name says of it."""
    return wide in narrow.parents and narrow.name.startswith(f"{wide.name} (")


def _move_in(move: Mention, kind: Mention) -> str | None:
    """A sport's moves are seen in each of its kinds: beach volleyball has spikes."""
    if move.extent == "gear" or kind.extent not in ("whole", "setting"):
        return None
    sports = (name for one in (move.activity, *move.activity.ancestors) for name in one.move_of)
    sport = next(filter(kind.activity.is_kind_of, sports), None)
    return sport and f"lexicon: {move.activity.name} is a move of {sport}, in any of its kinds"


def _steps(narrow: Mention, wide: Mention) -> int:
    return narrow.activity.ancestors.get(wide.activity, 0)


def _path(narrow: Mention, wide: Mention) -> str:
    names = [narrow.activity.name] if narrow.extent == "whole" else [narrow.words]
    step = narrow.activity
    while step is not wide.activity:
        names.append(step.name)
        step = next(up for up in step.parents if wide.activity in (up, *up.ancestors))
    return f"lexicon: {' > '.join(dict.fromkeys([*names, step.name]))}"


def _connection(first: Activity, second: Activity) -> str | None:
    if second.name in first.related or first.name in second.related:
        return f"{first.name} is related to {second.name}"
    lineage = {second, *second.ancestors}
    for common in (first, *first.ancestors):
        if common in lineage and common.scope == "activity":
            return f"both belong to {common.name}"
    return None
