"""The figures in docs/overlap.md. `pytest -s` prints them."""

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


@pytest.mark.parametrize("spelling", ["class", "name_in_source"])
def test_truze(real_data, spelling):
    text = (real_data / "overlap" / "truze_ucf101_vs_kinetics400.tsv").read_text()
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    truth = {row[spelling]: row["overlaps"] == "1" for row in rows if row["class"] not in DOUBTFUL}
    assert (sum(truth.values()), len(truth)) == (70, 92)
    missed, flagged = errors(truth, "kinetics400")
    assert missed <= 5
    assert flagged <= 3


@pytest.mark.parametrize(
    ("classes", "vocabulary", "measured"),
    [
        ("hmdb51", "kinetics700", (2, 3)),
        ("ucf101", "sports1m", (9, 2)),
        ("ucf101", "activitynet13", (5, 2)),
        ("kinetics600", "kinetics400", (16, 2)),
    ],
)
def test_held_out_lists_get_no_worse(classes, vocabulary, measured):
    truth = {name: bool(match) for name, match in HELD_OUT[classes][vocabulary].items()}
    missed, flagged = errors(truth, vocabulary)
    assert missed <= measured[0]
    assert flagged <= measured[1]
