"""The figures in docs/matcher.md. `pytest -s` prints them."""

import csv
import tomllib
from pathlib import Path

import pytest

from fpad_bench.overlap.tables import find_overlap

DOUBTFUL = {
    *("SumoWrestling", "WallPushups", "HandstandPushups", "IceDancing", "HorseRace"),
    *("MilitaryParade", "Fencing", "PlayingTabla", "PlayingDhol"),
}
HELD_OUT = tomllib.loads(Path(__file__).with_name("held_out.toml").read_text())


def errors(truth, vocabulary):
    rows = find_overlap(list(truth), vocabulary, review=False).classes
    wrong = [row.name for row in rows if row.overlaps("direct") != truth[row.name]]
    missed, flagged = ([name for name in wrong if truth[name] == side] for side in (True, False))
    overlaps = sum(truth.values())
    print(f"\n{vocabulary}: missed {len(missed)} of {overlaps} {missed}")
    print(f"flagged {len(flagged)} of {len(truth) - overlaps} {flagged}")
    return len(missed), len(flagged)


def test_a_fresh_list_in_other_data_sets_styles():
    fresh = tomllib.loads(Path(__file__).with_name("fresh.toml").read_text("utf-8"))
    truth = dict.fromkeys(fresh["overlapping"], True) | dict.fromkeys(fresh["clean"], False)
    assert (sum(truth.values()), len(truth)) == (90, 150)
    missed, flagged = errors(truth, fresh["vocabulary"])
    assert missed <= 2
    assert flagged <= 1


@pytest.mark.parametrize("spelling", ["class", "name_in_source"])
def test_truze(real_data, spelling):
    text = (real_data / "overlap" / "truze_ucf101_vs_kinetics400.tsv").read_text()
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    truth = {row[spelling]: row["overlaps"] == "1" for row in rows if row["class"] not in DOUBTFUL}
    assert (sum(truth.values()), len(truth)) == (70, 92)
    missed, flagged = errors(truth, "kinetics400")
    assert missed <= 2
    assert flagged <= 3


@pytest.mark.parametrize(
    ("classes", "vocabulary", "measured"),
    [
        ("hmdb51", "kinetics700", (0, 0)),
        ("ucf101", "sports1m", (1, 2)),
        ("ucf101", "activitynet13", (1, 0)),
        ("kinetics600", "kinetics400", (3, 1)),
    ],
)
def test_built_in_lists_get_no_worse(classes, vocabulary, measured):
    truth = {name: bool(match) for name, match in HELD_OUT[classes][vocabulary].items()}
    missed, flagged = errors(truth, vocabulary)
    assert missed <= measured[0]
    assert flagged <= measured[1]
