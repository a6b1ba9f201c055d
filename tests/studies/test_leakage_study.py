"""The published studies. `pytest -s` prints the checks of the extra gain on single backbones."""

from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np

from fpad_bench.metrics.extra_gain import extra_gain
from fpad_bench.report.boards.experiments import experiments_of
from fpad_bench.report.boards.metric import POOLED
from fpad_bench.report.leakage.gains import gains_of
from fpad_bench.report.leakage.sections import study_sections
from fpad_bench.report.leakage.study import studies_of
from fpad_bench.results.files import find_runs
from fpad_bench.studies.planted_leak import pretraining_classes

PUBLISHED = Path(__file__).parents[2] / "reports" / "studies"
NOVEL = ["Advancing", "Blinking", "Circling", "Dancing", "Dripping", "Fading", "Rising", "Swimming"]


@cache
def experiments(study):
    return experiments_of(find_runs(PUBLISHED / study))


def published(study):
    """Its section's text and rows. It must be one study, and leave no board."""
    (section,) = study_sections(experiments(study))
    assert list(section.replaces) == experiments(study)
    return " ".join(section.text), {one.table.name: one.table.rows for one in section.exhibits}


def single_pairs(first, second):
    (study,) = studies_of(experiments("planted_leak"))
    sides = ([one for one in study.seeds() if one.arm.startswith(arm)] for arm in (first, second))
    return [gains_of([one], [other], POOLED) for one, other in product(*sides)]


def test_the_arms_differ_only_in_the_novel_classes():
    for seen in (0, 4, 8):
        classes = pretraining_classes(NOVEL, seen, 0)
        assert (len({*classes}), len({*classes} & {*NOVEL})) == (12, seen)
    assert pretraining_classes(NOVEL, 0, 0) != pretraining_classes(NOVEL, 0, 1)


def test_the_planted_leak_is_found_and_none_in_the_control():
    _, tables = published("planted_leak")
    findings = [row["finding"] for row in tables["paired_backbones"]]
    assert findings == [*["leak found"] * 4, "control: no difference found"]


def test_the_extra_gain_agrees_with_the_paired_backbones():
    _, tables = published("planted_leak")
    for paired, row in zip(tables["paired_backbones"][:2], tables["extra_gain"][:2], strict=True):
        extra = row["extra gain, pooled @0.5"]
        assert 0 < extra.low < paired["pooled @0.5"].value < extra.high
    leak = np.mean([row["pooled @0.5"].value for row in tables["paired_backbones"][:2]])
    singles = [extra_gain([one]).extra for one in single_pairs("half-seen", "unseen")]
    covered = np.mean([one.low < leak < one.high for one in singles])
    found = np.mean([one.low > 0 for one in singles])
    print(f"{len(singles)} pairs: {covered:.0%} hold {leak:.3f}, and {found:.0%} find the leak")
    assert covered > 0.85


def test_the_control_rarely_has_an_extra_gain_whichever_classes_are_called_seen():
    alarms = []
    for gains in single_pairs("unseen-a", "unseen-b"):
        for others in combinations(NOVEL[1:], 3):
            seen = {name: gains.unseen[name] for name in (NOVEL[0], *others)}
            unseen = {name: gain for name, gain in gains.unseen.items() if name not in seen}
            alarms.append(extra_gain([gains._replace(seen=seen, unseen=unseen)]).extra.significant)
    print(f"{len(alarms)} placebos: {np.mean(alarms):.1%} leave out 0")
    assert np.mean(alarms) < 0.06


def test_the_paired_adapters_give_a_whole_curve_and_say_what_is_unknown():
    text, tables = published("paired_adapters")
    assert "pretraining is unknown" in text
    points = [
        (row["method"], row["novel classes seen in added pretraining"].value, row["over"])
        for row in tables["map_by_share_seen"]
    ]
    methods, shares = ("dense", "sliding-window"), (0, 0.25, 0.5, 0.75, 1)
    assert points == list(product(methods, shares, ["4 backbones"]))
