"""The answer in one sentence, and notes on what limits it."""

from collections.abc import Iterable, Iterator, Sequence

from fpad_bench.metrics.extra_gain import FEWEST_CLASSES
from fpad_bench.overlap.vocabularies import WITHOUT_CLASS_LIST, plain
from fpad_bench.results.retrieval import BackboneScores, Contrast
from fpad_bench.retrieval.seen import MATCHER


def summary_of(backbones: Sequence[BackboneScores], contrasts: Sequence[Contrast]) -> str:
    tested = dict.fromkeys(one.seen_by for one in contrasts)
    if not tested:
        if unknown := [one.name for one in backbones if one.seen is None]:
            return f"Leakage cannot be measured: the pretraining of {_listed(unknown)} is unknown."
        return "Leakage cannot be measured: no backbone has seen a class that another has not."
    groups = {name: [one for one in contrasts if one.seen_by == name] for name in tested}
    if leaks := [_leak(name, own) for name, own in groups.items() if _found(own)]:
        return f"The scores point to leakage: {'; '.join(leaks)}."
    tests = [one for one in contrasts if not one.is_control]
    estimates = [one.extra for one in tests if one.extra]
    if not estimates:
        one = tests[0]
        return (
            f"There are too few classes to tell: {one.first} has seen {len(one.seen)} that "
            f"{one.second} has not, {len(one.others)} are seen by neither, and it takes "
            f"{FEWEST_CLASSES} of each."
        )
    names, most = _listed(one.first for one in tests if one.extra), max(e.high for e in estimates)
    if any(one.extra and one.finding == "too few classes to tell" for one in tests):
        return (
            f"There are too few classes to tell: the extra gain of {names} on seen classes may be "
            f"nothing, or as much as {_points([most])} points."
        )
    return (
        f"No leakage is found: the extra gain of {names} on seen classes is at most "
        f"{_points([max(most, 0)])} points."
    )


def _found(contrasts: Iterable[Contrast]) -> list[Contrast]:
    return [one for one in contrasts if one.finding == "extra gain found"]


def _leak(name: str, contrasts: Sequence[Contrast]) -> str:
    found = _found(contrasts)
    clause = (
        f"against {_listed(one.second for one in found)}, {name} gains "
        f"{_points(one.extra.value for one in found if one.extra)} points more on the classes that "
        "it has seen than on the others"
    )
    doubts = []
    if rest := [one.second for one in contrasts if not one.is_control and one not in found]:
        doubts.append(f"none is shown against {_listed(rest)}")
    if odd := [f"{one.first} minus {one.second}" for one in contrasts if one.finding == "differs"]:
        doubts.append(f"a control differs too ({_listed(odd)})")
    return f"{clause}, though {' and '.join(doubts)}" if doubts else clause


def notes_on(backbones: Sequence[BackboneScores], contrasts: Sequence[Contrast]) -> Iterator[str]:
    if unknown := [one.name for one in backbones if one.seen is None]:
        yield (
            f"No extra gain is given for {_listed(unknown)}, whose pretraining is unknown. Declare "
            "it with --pretrained-on, or list the classes that were seen with --seen."
        )
    known = [one for one in backbones if one.seen is not None]
    if unlisted := [
        one.name for one in known if set(map(plain, one.pretrained_on)) & set(WITHOUT_CLASS_LIST)
    ]:
        yield (
            f"Part of the pretraining of {_listed(unlisted)} has no class list, so any class may "
            "have been seen there. The extra gain is only what the known overlap adds."
        )
    if matched := [one.name for one in known if one.seen_by == MATCHER]:
        yield (
            f"The matcher judged from their names which classes {_listed(matched)} saw. It can "
            "err: check it with `fpad-bench overlap --write-review`, and give --review."
        )
    if contrasts and not any(one.is_control for one in contrasts):
        yield "There is no control. For one, add a backbone that has not seen these classes."


def _listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def _points(fractions: Iterable[float]) -> str:
    values = sorted(fractions)
    return " to ".join(dict.fromkeys(f"{100 * one:.1f}" for one in (values[0], values[-1])))
