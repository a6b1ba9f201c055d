import pytest

from fpad_bench.report import leakage
from fpad_bench.report.experiments import experiments_of


def test_the_gap_is_random_minus_controlled(made):
    runs = made("a", 3, seen=2) + made("a", 0, split="controlled_randomSplit1")
    (row,) = leakage.gap_table(experiments_of(runs)[0]).rows
    maps = [run.result.metrics.pooled.at(0.5) for run in runs]
    assert row["pooled @0.5"].value == pytest.approx((sum(maps[:3]) - sum(maps[3:])) / 3)
    assert (row["pooled @0.5"].low > 0, row["leakage"]) == (
        True,
        "overlapping and controlled (strict)",
    )


@pytest.mark.parametrize("backbones", [1, 3])
def test_a_planted_leak_is_found_and_none_in_the_control(made, backbones):
    runs = []
    for seed in range(backbones):
        for arm, skill, seen in (("seen", 2, 6), ("x", 1, 0), ("y", 1, 0)):
            runs += made("a", skill, features=f"{arm}-seed{seed}", seen=seen)
    (study,) = leakage.studies_of(experiments_of(runs))
    rows = leakage.backbone_table(study).rows
    assert [(row["backbone"], row["minus"], row["finding"]) for row in rows] == [
        ("seen", "x", "leak found"),
        ("seen", "y", "leak found"),
        ("x", "y", "control: no difference found"),
    ]
    assert rows[0]["backbones"] == f"{backbones} and {backbones}"
