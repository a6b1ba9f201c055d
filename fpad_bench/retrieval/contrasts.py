"""The extra gain of each pair of backbones, and the same contrast for pairs that saw nothing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from fpad_bench.common.hashing import key
from fpad_bench.common.progress import with_progress
from fpad_bench.metrics.bootstrap import resampling_weights, weighted_mean
from fpad_bench.metrics.extra_gain import Gains, extra_gain
from fpad_bench.metrics.intervals import Estimate
from fpad_bench.metrics.segments import Floats
from fpad_bench.results.retrieval import BackboneScores, Contrast, Finding

#: An interval that holds both 0 and an extra gain of this size settles nothing.
LEAK_THAT_MATTERS = 0.05
_REPLICATES = 400


def map_replicates(
    ap: Sequence[Floats], of_class: Mapping[str, np.ndarray], sources: Sequence[str]
) -> Floats:
    """[backbone, replicate]: the mean over classes, when the queries' sources are resampled."""
    total = np.zeros((len(ap), _REPLICATES))
    for items in of_class.values():
        weights = resampling_weights([sources[item] for item in items], _REPLICATES)
        total += [weighted_mean(own[items], weights) for own in ap]
    return total / len(of_class)


def contrasts_of(
    backbones: Sequence[BackboneScores], replicates: Floats, sources: int, shuffles: int = 0
) -> list[Contrast]:
    resampled = {one.name: own for one, own in zip(backbones, replicates, strict=True)}

    def contrast(first: BackboneScores, second: BackboneScores, by: BackboneScores) -> Contrast:
        seen = set(by.seen or ())
        left_out = {name for one in (first, second) if one is not by for name in one.seen or ()}
        gain = {name: ap - second.ap[name] for name, ap in first.ap.items() if name not in left_out}
        gains = Gains(
            seen={name: one for name, one in gain.items() if name in seen},
            unseen={name: one for name, one in gain.items() if name not in seen},
            novel=list(first.ap),
            replicates=resampled[first.name] - resampled[second.name],
            videos=sources,
        )
        found, is_control = extra_gain([gains]), by is not first
        extra = found.extra if found else None
        is_shuffled = found and shuffles and not is_control
        return Contrast(
            first=first.name,
            second=second.name,
            seen_by=by.name,
            seen=list(gains.seen),
            others=list(gains.unseen),
            extra=extra,
            finding=_finding(extra, is_control),
            false_alarms=false_alarm_rate(gains, shuffles) if is_shuffled else None,
        )

    return [contrast(*three) for three in _comparisons(backbones)]


def _comparisons(
    backbones: Sequence[BackboneScores],
) -> Iterator[tuple[BackboneScores, BackboneScores, BackboneScores]]:
    """The first, the second, and whose classes part them. Controls pair up a backbone's rivals."""
    known = [one for one in backbones if one.seen is not None]
    for one in known:
        rivals = [other for other in known if set(one.seen or ()) - set(other.seen or ())]
        yield from ((one, rival, one) for rival in rivals)
        yield from ((first, second, one) for first, second in combinations(rivals, 2))


def _finding(extra: Estimate | None, is_control: bool) -> Finding:
    if extra is None:
        return "too few classes to tell"
    if is_control:
        return "differs" if extra.significant else "no difference"
    if extra.low > 0:
        return "extra gain found"
    return "too few classes to tell" if extra.high > LEAK_THAT_MATTERS else "no extra gain found"


def false_alarm_rate(gains: Gains, shuffles: int) -> float:
    """The share of intervals that leave out 0, when as many classes are called seen at random."""
    every = list((gains.seen | gains.unseen).items())
    random, alarms = np.random.default_rng(key("shuffled labels")), 0
    for _ in with_progress(range(shuffles), "Shuffling labels"):
        drawn = [every[place] for place in random.permutation(len(every))]
        seen, unseen = dict(drawn[: len(gains.seen)]), dict(drawn[len(gains.seen) :])
        found = extra_gain([gains._replace(seen=seen, unseen=unseen)])
        alarms += bool(found and found.extra.significant)
    return alarms / shuffles
