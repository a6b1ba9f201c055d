from pathlib import Path

from fpad_bench.report.collection import find_runs, tracks_of
from fpad_bench.report.leakage import backbone_table, studies_of
from fpad_bench.studies.planted_leak import pretraining_classes

NOVEL = ["Advancing", "Blinking", "Circling", "Dancing", "Dripping", "Fading", "Rising", "Swimming"]


def test_the_arms_differ_only_in_the_novel_classes():
    seen, unseen = (pretraining_classes(NOVEL, seen, 0) for seen in (8, 0))
    assert len(seen) == len(unseen) == 12
    assert {*seen} - {*unseen} == {*NOVEL}
    assert unseen != pretraining_classes(NOVEL, 0, 1)


def test_the_published_study_finds_the_leak_and_none_in_the_control():
    studies = studies_of(tracks_of(find_runs([Path(__file__).parents[2] / "reports" / "toy"])))
    findings = [row["finding"] for study in studies for row in backbone_table(study).rows]
    assert findings == ["leak found", "leak found", "control: no difference found"]
