"""Tables with their own columns, units and class ids, through `score` and `dataset.json`."""

import json
import re
import shlex

import pytest

from fpad_bench import UserError, score, write_episodes
from fpad_bench.overlap.class_lists import read_class_list

ROWS = [("a", 2, 6, "swim"), ("a", 10, 14, "dive"), ("b", 3, 9, "swim")]
PLAIN = "video,start,end,label", "{v},{s},{e},{c}"
SCORED = "video,start,end,label,score", "{v},{s},{e},{c},0.{s}"


def table(header, row):
    values = (
        {
            "v": v,
            "s": s,
            "e": e,
            "n": e - s,
            "c": c,
            "i": int(c == "dive"),
            "S": 30 * s,
            "E": 30 * e,
        }
        for v, s, e, c in ROWS
    )
    return "\n".join([header, *(row.format(**each) for each in values)])


@pytest.fixture
def scored(tmp_path, cli):
    """The mAP that the command gives, or else its error."""

    def run(truth, options="", found=SCORED, **files):
        for name, text in ({"truth": table(*truth), "found": table(*found)} | files).items():
            (tmp_path / f"{name}.csv").write_text(text)
        words = shlex.split(options.replace("NAMES", f"'{tmp_path}/names.csv'"))
        paths = ["--annotations", tmp_path / "truth.csv", "--predictions", tmp_path / "found.csv"]
        status, out, err = cli("score", *paths, "--tiou", "0.95", "--json", *words)
        return err if status else json.loads(out)["average_map"]

    return run


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        (
            "video,Start time,Stop time,label,Start (s),Stop (s)",
            "{v},09:00:00,09:00:30,{c},{s},{e}",
            "",
        ),
        ("video,Start,End,label,Onset (s),Offset (s)", "{v},09:00:00,09:00:30,{c},{s},{e}", ""),
        ("video,start,end,label,offset", "{v},{s},{e},{c},40", ""),
        ("video,start,end,label,Begin (s)", "{v},{s},{e},{c},{s}.0", ""),
        ("video,Start (mm:ss),End (mm:ss),label", "{v},0:{s:02},0:{e:02},{c}", ""),
        ("video,start_ms,end_ms,label", "{v},{s}000,{e}000,{c}", ""),
        ("video,start,end,label\n,(ms),(ms),", "{v},{s}000,{e}000,{c}", ""),
        ("video,start,end,label,duration\n-,frames,frames,-,[s]", "{v},{S},{E},{c},20", "--fps 30"),
        ("video,Start,End,label,start_ms,end_ms", "{v},9:00:01,9:00:31,{c},{s}000,{e}000", ""),
        ("video,start,end,label", "{v},{s},{e},{c}.", ""),
        ("video,start,end,label", "{v}.MTS,{s},{e},{c}", ""),
        ("video,startFrame,endFrame,label,fps", "{v},{S},{E},{c},30", ""),
        ("video,start,end,label,duration", "{v},{S},{E},{c},20", "--time-unit frames --fps 30"),
        ("video,start,end,label,duration", "{v},{S},{E},{c},600", "--time-unit frames --fps 30"),
        ("Film;Von;Bis;Art", "{v};{s};{e};{c}", "--columns video=Film start=von end=Bis label=Art"),
        ("video,onset,duration,label", "{v},{s},{n},{c}", "--columns length=duration"),
        ("", "{c} x {v} {s} {e}", "--columns label=1 video=3 start=4 end=5"),
        ("video,start,end,category,action", "{v},{s},{e},sport,{c}", "--columns label=action"),
    ],
)
def test_a_table_scores_as_the_plain_one(scored, header, row, options):
    assert scored((header, row), options) == 1


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("video,start,end,label,duration", "{v},{S},{E},{c},20", "not seconds.* past the end"),
        ("video,start,end,label,duration", "{v},{S},{E},{c},600", "not seconds.* past every"),
        ("video,start,end,label", "{v},{s}000,{e}000,{c}", "not seconds"),
        ("video,start,end,label", "{v},09:00:{s:02},09:00:{e:02},{c}", "not seconds"),
        ("video,start,end,label", "{v},0.{s:02},0.{e:02},{c}", "like fractions"),
        ("video,start,end,label,Start (s)", "{v},{S},{e},{c},{s}", r"'start' and 'Start \(s\)'"),
        ("video,start,end,category,action", "{v},{s},{e},sport,{c}", "'category' and 'action'"),
        ("video,start (s),end_frame,label", "{v},{s},{E},{c}", "Use two columns of one unit"),
        ("video,start,end,label", "{v},{s},{n},{c}", "end before they start[^$]*length="),
        ("video,start,end,label", "{v},0:00:{s:02}:12,0:00:{e:02}:00,{c}", "is a timecode"),
        ("Film;Von;Bis;Art", "{v};{s};{e};{c}", "among Film, Von, Bis, Art"),
    ],
)
def test_an_unclear_truth_is_refused(scored, header, row, message):
    assert re.search(message, scored((header, row)))


def test_a_wrong_unit_is_refused_although_it_was_given(scored):
    truth = "video,start,end,label", "{v},{s}000,{e}000,{c}"
    assert "not seconds" in scored(truth, "--time-unit frames --fps 25")
    assert scored(truth, scored(truth).rpartition(":")[2]) == 1


def test_few_instances_in_frames_are_told_from_a_miss(tmp_path):
    truth, found = tmp_path / "a.csv", tmp_path / "p.txt"
    truth.write_text("video,start,end,label\na,10,30,swim")
    found.write_text("a 0 2 swim 1")
    assert score(truth, found).average_map == 0
    found.write_text("a 2 6 swim 1")
    with pytest.raises(UserError, match="not seconds"):
        score(truth, found)
    assert score(truth, found, time_unit="seconds").average_map == 0


@pytest.mark.parametrize("factor", [2, 3.75, 25, 1 / 2, 1 / 1000])
def test_files_that_fit_only_when_stretched_are_refused(tmp_path, cli, factor):
    truth, found = tmp_path / "a.csv", tmp_path / "p.txt"
    rows = (f"{v},{s * max(factor, 1)},{e * max(factor, 1)},{c},99999" for v, s, e, c in ROWS)
    truth.write_text("\n".join(["video,start,end,label,duration", *rows]))
    rows = (f"{v} {s / min(factor, 1)} {e / min(factor, 1)} {c} 0.{s}" for v, s, e, c in ROWS)
    found.write_text("\n".join([*rows, "a 0 500 swim 0.01", "b 0 500 swim 0.02"]))
    words = ["score", "--annotations", truth, "--predictions", found, "--tiou", "0.95", "--json"]
    status, _, error = cli(*words)
    assert status == 2
    mended = cli(*words, *error.rpartition(":")[2].split())
    assert json.loads(mended[1])["average_map"] == 1
    assert score(truth, found, tiou=[0.95], prediction_time_unit="seconds").average_map == 0


def test_the_lines_that_an_error_shows_mend_it(scored, own):
    truth = "video,start,end,label,Start (s),subset", "{v},{S},{e},{c},{s},{v}"
    *_, settings, options = scored(truth).splitlines()
    assert scored(truth, options.partition(":")[2] + " --subset a") == 0.75  # b is not in it.
    own.write("annotations/a.csv", table(*truth))
    subsets = {"training_subset": "a", "test_subset": "b"}
    own.write("dataset.json", json.loads(settings.partition(":")[2]) | subsets)
    assert own.load().test["b"].instances == ((3, 9, "swim"),)


def test_a_misspelt_column_never_falls_back_on_another(scored):
    assert "no column for label ('verb')" in scored(PLAIN, "--columns label=verb")
    assert "'part' for the subset" in scored(PLAIN, "--columns subset=part")


def test_predictions_have_a_dialect_of_their_own(scored):
    found = "clip,t0,t1,class,p", "{v},{S},{E},{i},0.5"
    assert "--prediction-columns start=COLUMN" in scored(PLAIN, "", found)
    options = "--prediction-columns start=t0 end=t1 score=p --prediction-time-unit frames"
    truth = "video,start,end,label,fps", "{v},{s},{e},{c},30"
    assert scored(truth, f"{options} --class-names NAMES", found, names="swim\ndive") == 1


def test_predictions_for_episodes_have_a_dialect_too(tiny, tmp_path, cli):
    episodes, found = tmp_path / "episodes.json", tmp_path / "found.csv"
    ids = [episode.id for episode in write_episodes(**tiny | {"out": episodes}).episodes]

    def metrics(header, times, *options):
        rows = (f"{name},{times},{slot},0.5" for name in ids for slot in range(2))
        found.write_text("\n".join([header, *rows]))
        words = ["--episodes", episodes, "--predictions", found, "--out", tiny["out"], "--json"]
        status, out, error = cli("score", *words, *options, "--name", f"m{len(options)}{times[0]}")
        assert not status, error
        return json.loads(out)["metrics"]

    plain = metrics("episode,start,end,label,score", "2,8")
    options = "--prediction-columns start=a end=b --prediction-time-unit frames --fps 10"
    assert metrics("episode,a,b,label,score", "20,80", *options.split()) == plain
    assert metrics("episode,start,end,label,score", "0,1.5") != plain


@pytest.mark.parametrize(
    ("label", "names", "options"),
    [
        ("{i}", "swim\ndive", ""),
        ("{i}.0", "1 dive\n0 swim", ""),
        ("{i}", "dive 1\nswim 0", ""),
        ("c1{i}", "c11 dive\nc10 swim", ""),
        ("{i}", "row,class_id,word,group\n7,1,dive,x\n8,0,swim,x", "--class-column word"),
    ],
)
def test_class_ids_get_their_names(scored, label, names, options):
    truth = PLAIN[0], PLAIN[1].replace("{c}", label)
    assert scored(truth, f"--class-names NAMES {options}", names=names) == 1


@pytest.mark.parametrize(
    ("label", "names", "message"),
    [("1", "swim\ndive\nrow", "from 0 or from 1"), ("{i}", "1 swim\n2 dive", "0 have no name")],
)
def test_class_ids_are_never_guessed(scored, label, names, message):
    truth = PLAIN[0], PLAIN[1].replace("{c}", label)
    assert message in scored(truth, "--class-names NAMES", names=names)


def test_dataset_json_serves_runs_and_score(own):
    for video, subset in (("a", "train"), ("b", "test")):
        own.write(f"annotations/{video}.tsv", f"From\tTo\tWhat\tSplit\n50\t150\t2\t{subset}")
    own.write("annotations/moves.csv", "id,name\n1,swim\n2,dive")
    columns = {"video": "{file}", "start": "From", "end": "To", "label": "What"}
    dialect = {"columns": columns, "time_unit": "frames", "fps": 25, "class_names": "moves.csv"}
    own.write("dataset.json", dialect)
    assert own.load().test["b"].instances == ((2, 6, "dive"),)
    assert score(own.folder / "annotations", own.write("p.txt", "b 2 6 2 1")).average_map == 1


@pytest.mark.parametrize(
    "lengths",
    [
        ("4", "8", "5", ""),
        ("4", "8", "5", "NA"),
        ("5", "9", "6", "7"),
        ("12", "24", "15", "18"),
        ("4000", "8000", "5000", "-"),
    ],
)
def test_lengths_of_instances_are_not_durations(own, lengths):
    rows = ["a,2,6,train", "b,1,9,train", "c,20,25,train", "d,3,9,test"]
    lines = [f"{row},swim,{length}" for row, length in zip(rows, lengths, strict=True)]
    own.write("annotations/a.csv", "\n".join(["video,start,end,subset,label,Duration", *lines]))
    assert [video.duration for video in own.load().training.values()] == [None] * 3


def test_a_column_of_a_class_table_is_chosen(tmp_path):
    path = tmp_path / "verbs.csv"
    path.write_text("id,key,instances,category\n0,swim,['swim'],move\n1,dive,['dive'],move")
    with pytest.raises(UserError, match=r"id, key, instances, category[^$]*--column key"):
        read_class_list(path)
    assert read_class_list(path, "Key") == read_class_list(path, 2) == ["swim", "dive"]
    with pytest.raises(UserError, match="no column 'verb'"):
        read_class_list(path, "verb")
