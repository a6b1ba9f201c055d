import numpy as np
import pytest
from msgspec.structs import replace

from fpad_bench.metrics.episodes import Predictions
from fpad_bench.metrics.segments import Segments
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.report.boards.experiments import experiments_of
from fpad_bench.report.boards.metric import POOLED
from fpad_bench.report.leakage.sections import leakage_section, study_sections
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import load_record


def tables(runs):
    (section,) = study_sections(experiments_of(runs))
    return {one.table.name: one.table for one in section.exhibits}


@pytest.fixture
def backbone(made):
    """Runs on a network of its own, with `skill + leak` on the novel classes numbered `seen`."""

    def make(name, skill=1.0, seen=(), leak=0.0, lineage=("list",), network=None, **options):
        plain = made("a", skill, features=name, **options)
        leaky = made("a", skill + leak, features=f"leaky {name}", **options)
        runs = []
        for run, other in zip(plain, leaky, strict=True):
            novel = run.result.split.novel
            names = [novel[n] for n in seen]
            record = _mixed(load_record(other.path), load_record(run.path), names)
            relations = {one: "same" if one in names else "none" for one in novel}
            listed = [one for one in lineage if one not in ("web", "unknown")]
            result = replace(
                run.result,
                features=replace(
                    run.result.features,
                    backbone=network or name,
                    width=len(network or name),
                    pretrained_on=list(lineage),
                ),
                leakage=Leakage("unknown", relations=relations, reviewed=listed),
                **assess(record, POOLED.tiou)._asdict(),
            )
            runs.append(run._replace(result=replace(result, leakage=result.derived_leakage())))
        return runs

    return make


def _mixed(first, second, names):
    """The first record's detections of the classes named, and the second's of the others."""
    parts = []
    for record, wanted in ((first, True), (second, False)):
        found, score = record.predictions
        labels = np.array(record.classes)[record.offered[found.video, found.label]]
        kept = np.isin(labels, names) == wanted
        parts.append((*found.take(kept), score[kept]))
    *found, score = map(np.concatenate, zip(*parts, strict=True))
    return first._replace(predictions=Predictions(Segments(*found), score))


def mean_ap(runs, places):
    novel = runs[0].result.split.novel
    return np.mean([POOLED.by_class(run.result)[novel[n]] for run in runs for n in places])


def test_the_gap_gives_both_sides_and_how_they_differ(made):
    runs = made("a", 3, seen=2) + made("a", 0, split="controlled_randomSplit1")
    table = leakage_section(experiments_of(runs)[0]).exhibits[0].table
    (row,), (line,) = table.rows, table.wide
    assert line["pooled mAP@0.5", "gap"] == row["gap pooled @0.5"]
    assert table.caption.startswith(
        "The random splits train on 6 classes. controlled_randomSplit trains on 13, and is "
        "controlled for sports1m (direct)."
    )
    maps = np.reshape([POOLED.of(run.result) for run in runs], (2, 3)).mean(axis=1)
    sides = [row[f"{side} pooled @0.5"].value for side in ("random", "controlled")]
    assert sides == pytest.approx(maps)
    assert row["gap pooled @0.5"].value == pytest.approx(maps[0] - maps[1])
    assert row["gap pooled @0.5"].low > 0
    assert row["classes trained on"] == "6 and 13"
    assert row["controlled for"] == "sports1m (direct)"
    assert row["leakage"] == "overlapping and controlled (strict)"


@pytest.mark.parametrize("backbones", [1, 3])
def test_paired_backbones_show_a_planted_leak_and_none_in_the_control(made, backbones):
    runs = []
    for seed in range(backbones):
        for arm, skill, seen in (("seen", 2, 6), ("x", 1, 0), ("y", 1, 0)):
            runs += made("a", skill, features=f"{arm}-seed{seed}", seen=seen)
    rows = tables(runs)["paired_backbones"].rows
    assert [(row["backbone"], row["minus"], row["finding"]) for row in rows] == [
        ("seen", "x", "leak found"),
        ("seen", "y", "leak found"),
        ("x", "y", "control: no difference found"),
    ]
    assert rows[0]["backbones"] == f"{backbones} and {backbones}"


def test_two_ordinary_backbones_give_the_extra_gain(backbone):
    wide = backbone("wide one", 1.5, range(8), 2, ("web", "list"))
    narrow = backbone("narrow", 1, (0, 1), 2)
    found = tables(wide + narrow)
    (row,) = found["extra_gain"].rows
    gains = [mean_ap(wide, own) - mean_ap(narrow, own) for own in (range(2, 8), range(8, 14))]
    assert [row["gain on seen"].value, row["gain on others"].value] == pytest.approx(gains)
    assert row["extra gain, pooled @0.5"].value == pytest.approx(gains[0] - gains[1])
    assert (row["backbone"], row["finding"]) == ("wide one", "extra gain found")
    assert row["classes"] == "6 seen, 6 not known to be seen"
    assert "assumptions" in found["extra_gain"].caption
    assert "only not known to be seen" in found["extra_gain"].caption
    assert len(found["gain_by_class"].rows) == 12
    assert "paired_backbones" not in found


def test_a_better_backbone_without_a_leak_has_no_extra_gain(backbone):
    table = tables(backbone("better", 2.5, range(7)) + backbone("worse"))["extra_gain"]
    (row,) = table.rows
    assert row["gain on seen"].value > 0.1
    assert (row["finding"], row["classes"]) == ("no extra gain found", "7 seen, 7 unseen")
    assert "not known" not in table.caption


def test_each_backbone_with_classes_of_its_own_gets_a_row(backbone):
    runs = backbone("p", seen=range(4), leak=2) + backbone("q", seen=range(4, 8))
    rows = tables(runs)["extra_gain"].rows
    assert [(row["backbone"], row["finding"]) for row in rows] == [
        ("p", "extra gain found"),
        ("q", "no extra gain found"),
    ]


def test_only_shared_episodes_count(backbone):
    first = backbone("p", seen=range(7), leak=2)
    second = backbone("q", seeds=(2, 3))
    assert (
        tables(first + second)["extra_gain"].rows
        == tables(first[2:] + second[:1])["extra_gain"].rows
    )
    assert not study_sections(experiments_of(first[:2] + second))


@pytest.mark.parametrize(
    "seen, lineage, reason",
    [
        (range(13), ("list",), "needs 2 classes of each kind"),
        ((), ("list",), "no novel class is known to be seen by only one"),
        (range(7), ("unknown",), "its pretraining is unknown"),
    ],
)
def test_without_an_estimate_the_table_says_why(backbone, seen, lineage, reason):
    runs = backbone("p", seen=seen, seeds=[0]) + backbone("q", lineage=lineage, seeds=[0])
    (row,) = tables(runs)["extra_gain"].rows
    assert reason in row["finding"]
    assert "gain on seen" not in row


def test_paired_backbones_over_an_unknown_start_are_plotted_by_what_was_added(backbone):
    runs = backbone("start", lineage=("unknown",), network="net", seeds=(0, 1))
    arms = {}
    for seed in (0, 1):
        for count in (0, 7, 14):
            name, lineage = f"saw{count}-seed{seed}", ("unknown", "list")
            own = backbone(name, 1, range(count), 2, lineage, "net", seeds=[seed])
            arms.setdefault(count, []).append(POOLED.of(own[0].result))
            runs += own
    found = tables(runs)
    rows = found["map_by_share_seen"].rows
    assert [row["novel classes seen in added pretraining"].value for row in rows] == [0, 0.5, 1]
    assert [row["pooled @0.5"].value for row in rows] == pytest.approx(
        list(map(np.mean, arms.values()))
    )
    assert "unknown" in found["map_by_share_seen"].caption
    assert [row["minus"] for row in found["paired_backbones"].rows] == ["saw0", "saw0"]


def test_studies_of_one_data_set_have_names_of_their_own(backbone):
    runs = []
    for queries in ("test", "training"):
        for name in "pq":
            runs += backbone(name, seeds=[0], queries=queries)
    assert len({section.name for section in study_sections(experiments_of(runs))}) == 2


def test_web_pretraining_makes_no_pair_and_no_share(backbone):
    runs = backbone("web", lineage=("web",), network="net", seeds=[0])
    for count in (7, 14):
        runs += backbone(f"saw{count}", seen=range(count), network="net", seeds=[0])
    assert not {"map_by_share_seen", "paired_backbones"} & tables(runs).keys()


def test_backbones_are_paired_by_their_lineage_and_not_by_the_words_of_a_doubt(backbone):
    lineage = ("web", "list")
    first = backbone("p", seen=range(7), lineage=lineage, network="net", seeds=[0])
    ((result, path),) = backbone("q", lineage=lineage, network="net", seeds=[0])
    reworded = replace(result, leakage=replace(result.leakage, doubts=["said otherwise"]))
    assert "paired_backbones" in tables([*first, first[0]._replace(result=reworded, path=path)])
