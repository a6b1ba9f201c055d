import json
import subprocess
import sys

import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.exchange.score_file import score

TRUTH = "a,10,20,3,test,60\nb,10,20,7,test,60\nc,1,2,3,training,60"
THUMOS14_FILES = ("thumos14_crnet.json", "thumos14_stpn.json", "thumos14_a2net_af.txt")


@pytest.mark.parametrize(
    ("name", "annotations", "rule"),
    [
        *((name, "thumos14/annotations", "activitynet") for name in THUMOS14_FILES),
        *((name, "formats/thumos14_official", "thumos14") for name in THUMOS14_FILES),
        ("thumos14_crnet.json", "formats/thumos14_afsd", "activitynet"),
        ("anet13_upc2016.json", "activitynet13/annotations", "activitynet"),
    ],
)
def test_equals_the_official_evaluators(real_data, name, annotations, rule):
    folder = real_data / "predictions"
    expected = json.loads((folder / "expected.json").read_text())[name][rule]
    scores = score(real_data / annotations, folder / name, tiou=expected["tiou"], rule=rule)
    # ActivityNet's evaluator leaves the order of equal scores to NumPy's unstable sort.
    tied = "a2net" in name and rule == "activitynet"
    assert scores.map == pytest.approx(expected["map"], abs=0.003 if tied else 1e-9)
    assert scores.per_class.keys() == expected["per_class"].keys()
    for label, values in () if tied else expected["per_class"].items():
        assert scores.per_class[label] == pytest.approx(values, abs=1e-9)


@pytest.fixture
def files(tmp_path):
    def write(detections, truth=TRUTH):
        (tmp_path / "a.csv").write_text("video,start,end,label,subset,duration\n" + truth)
        (tmp_path / "p.txt").write_text(detections)
        return tmp_path / "a.csv", tmp_path / "p.txt"

    return write


def test_a_class_number_is_never_an_index(files, capsys):
    scores = score(*files("a 10 20 0 0.9\nb 10 20 7.0 0.8"), tiou=[0.5])
    assert scores.per_class == {"3": [0], "7": [1]}
    assert "1 of 2 detections have a label that is not in the truth" in capsys.readouterr().err


def test_unknown_videos_and_zero_lengths_are_false_positives(files, capsys):
    scores = score(*files("z 10 20 3 0.9\na 15 15 3 0.8\na 10 20 3 0.7"), tiou=[0.5])
    assert scores.per_class["3"] == pytest.approx([1 / 3])
    assert "('z'); they are false positives" in capsys.readouterr().err


def test_ids_and_labels_match_however_they_are_spelt(files):
    truth = "v_UmAH95xls,1,2,Diving,,\nv_QOlSCBRmfWY,1,2,Diving,,\nclip,1,2,Diving,,"
    found = "v_v_UmAH95xls 1 2 diving 1\nQOlSCBRmfWY.mp4 1 2 26 1\nv_clip 1 2 DIVING 1"
    assert score(*files(found, truth)).average_map == 1


@pytest.mark.parametrize("empty", ["", '{"results": {}}', '{"results": {"a": []}}'])
@pytest.mark.parametrize("rule", ["activitynet", "thumos14"])
def test_an_empty_list_scores_zero(files, empty, rule):
    assert score(*files(empty), subset="test", tiou=[0.5], rule=rule).map == [0]


def numbered(numbers, row):
    return "\n".join(row.format(number) for number in numbers)


@pytest.mark.parametrize(
    ("found", "truth", "options", "message"),
    [
        ("a 10 20 3 1", TRUTH, {"subset": "validation"}, "subsets are: test, training"),
        ("a 10 20 3 1\nc 1 2 3 1", TRUTH, {}, "on test, training. Choose"),
        ("z 10 20 3 1", TRUTH, {}, "no detection's video .* 'z'; the truth has 'a'"),
        ("a 10 20 jump 1", TRUTH, {}, "no detection's label .* 'jump'; the truth has '3'"),
        ("a 300 600 3 1", TRUTH, {}, "frames or milliseconds"),
        ("a 10000 20000 3 1", "a,10,20,3,,", {}, "frames or milliseconds"),
        ("a 0.1 0.3 3 1\n" * 10, TRUTH, {}, "fraction of the video"),
        ("a 1 2 7 1\na 1 2 0 1", "a,1,2,BaseballPitch,,", {}, "places in a list"),
        (numbered(range(1, 6), "a 1 2 {} 1"), numbered(range(5), "a,1,2,{},,"), {}, "off by one"),
        ("a 10 20 3 1", TRUTH, {"tiou": [50]}, "fractions"),
    ],
)
def test_refusals(files, found, truth, options, message):
    with pytest.raises(UserError, match=message):
        score(*files(found, truth), **options)


def test_the_command(files, cli):
    annotations, predictions = files("a 10 16 3 1\nb 10 20 7 1")
    words = ["score", "--annotations", annotations, "--predictions", predictions, "--tiou", ".5,.7"]
    status, out, _ = cli(*words, "--json")
    assert (status, json.loads(out)["map"], json.loads(out)["average_map"]) == (0, [1, 0.5], 0.75)
    assert "mAP 100.00 50.00" in " ".join(cli(*words)[1].split())


def test_scoring_json_imports_no_heavy_library(tmp_path):
    row = {"segment": [1, 2], "label": "x", "score": 1}
    paths = tmp_path / "a.json", tmp_path / "p.json"
    paths[0].write_text(json.dumps({"database": {"a": {"annotations": [row]}}}))
    paths[1].write_text(json.dumps({"results": {"a": [row, row]}}))
    code = (
        "import sys; from fpad_bench.exchange.score_file import score; score(*sys.argv[1:]);"
        "assert not {'pandas', 'torch', 'scipy', 'h5py'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, *paths], check=True)


@pytest.mark.parametrize(("misses", "expected"), [("b", 1), ("A", 0.2)])
def test_the_kit_orders_ties_by_video_and_then_as_in_the_file(files, misses, expected):
    found = f"{misses} 30 40 3 1\n" * 4 + "a 10 20 3 1\na 40 50 3 1"
    paths = files(found, "a,10,20,3,,")
    assert score(*paths, tiou=[0.5], rule="thumos14").map == [expected]


@pytest.mark.parametrize(
    ("other", "note"),
    [("a 30 40 3 1", "from 50.00 to 100.00"), ("a 10 20 3 1", None), ("a 30 40 3 0.9", None)],
)
def test_ties_that_could_move_the_map_are_noted(files, capsys, other, note):
    score(*files(f"a 10 20 3 1\n{other}", "a,10,20,3,,"), tiou=[0.5])
    err = capsys.readouterr().err
    assert note in err if note else "tied" not in err


def test_all_subsets_can_be_scored_together(files):
    paths = files("a 10 20 3 1\nb 10 20 7 1\nc 1 2 3 0.5")
    assert score(*paths, subset="all").average_map == 1
    assert score(*paths, subset="training").average_map < 1


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ("a 1 2 high_jump 1\nb 1 2 run 1", "no class 'high_jump', and its 'HighJump'"),
        ("clips/a.mp4 1 2 HighJump 1\nb 1 2 run 1", "no video 'clips/a', and its 'a'"),
        ("a 1 2 HighJump 1\nb 1 2 run 1\nb 61 62 run 0.5", "1 of 3 detections start past"),
        ("video,start,end,label\na,1,2,run", "if all are equally sure, write 1"),
        ("Oops", "no video of the truth"),
    ],
)
def test_slips_that_would_lower_the_score_are_refused(files, found, message):
    with pytest.raises(UserError, match=message):
        score(*files(found, "a,1,2,HighJump,,60\nb,1,2,run,,60"))


@pytest.mark.parametrize("name", THUMOS14_FILES)
@pytest.mark.parametrize("factor", [25 / 24, 24 / 25])
def test_real_detections_at_a_near_frame_rate_are_refused(real_data, name, factor):
    annotations, found = real_data / "thumos14/annotations", real_data / "predictions" / name
    with pytest.raises(UserError, match="different frame rates"):
        score(annotations, found, prediction_time_unit="frames", fps=factor)
