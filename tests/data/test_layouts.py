"""Layouts that once lost or invented instances, or were refused though they are ordinary."""

import json

import pytest

from fpad_bench import UserError, score
from fpad_bench.data.annotations.reading import read_truth
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.predictions import read_predictions

TRUTH = "video,start,end,label\nv,12,18,jump\nv,65,70.5,run"
V = {"v": [(12, 18, "jump"), (65, 70.5, "run")]}
FRAMES = {"v": [(3, 7, "take"), (7, 12, "pour")]}
LABELS = "\n".join(["background"] * 3 + ["take"] * 4 + ["pour"] * 5)
WALK = {"a": [(4, 9, "walk")]}


@pytest.fixture
def read(own):
    def truth(files, **dialect):
        for name, content in files.items():
            own.write(f"annotations/{name}", content)
        return read_truth(own.folder / "annotations", Dialect(**dialect))

    return truth


def instances(truth):
    return {name: sorted(v.instances) for name, v in truth.videos.items() if v.instances}


def eaf(tiers, media='<MEDIA_DESCRIPTOR MEDIA_URL="file:///a.mp4"/>'):
    """Each annotation is (id, value) from 4 to 9 s, or (id, value, parent)."""
    body = ""
    for tier, annotations in tiers.items():
        body += f'<TIER TIER_ID="{tier}">'
        for name, value, *parent in annotations:
            times = (
                f'ANNOTATION_REF="{parent[0]}"'
                if parent
                else 'TIME_SLOT_REF1="s" TIME_SLOT_REF2="e"'
            )
            body += f'<ANNOTATION><X ANNOTATION_ID="{name}" {times}><ANNOTATION_VALUE>{value}'
            body += "</ANNOTATION_VALUE></X></ANNOTATION>"
        body += "</TIER>"
    slots = '<TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="4000"/>'
    slots += '<TIME_SLOT TIME_SLOT_ID="e" TIME_VALUE="9000"/>'
    return f"<ANNOTATION_DOCUMENT><HEADER>{media}</HEADER>{slots}{body}</ANNOTATION_DOCUMENT>"


def cvat(tracks):
    return f"<annotations><meta><source>a.mp4</source></meta>{''.join(tracks)}</annotations>"


def lone_shape(frame):
    boxes = f'<box frame="{frame}" outside="0"/><box frame="{frame + 1}" outside="1"/>'
    return f'<track label="walk">{boxes}</track>'


def boris(headings, cells):
    start = "Observation id,Observation type,Behavior,Behavior type,Media file name,"
    return f"{start}Start (s),Stop (s),{headings}\no,Media file,walk,STATE,/v/a.mp4,4,9,{cells}"


def via(*marks, names=("a.mp4",), attribute="Step"):
    return {
        "attribute": {"1": {"aname": attribute}},
        "file": {str(number): {"fname": name} for number, name in enumerate(names)},
        "metadata": {
            str(at): {"vid": v, "z": z, "av": {"1": c}} for at, (v, z, c) in enumerate(marks)
        },
    }


GOAT = cvat(
    [
        '<track label="goat">',
        *(
            f'<box frame="{frame}"><attribute name="behavior">{value}</attribute></box>'
            for frame, value in enumerate(["graze", "graze", "walk"])
        ),
        "</track>",
    ]
)
MOMENT = {"start_time": 4, "end_time": 9, "label": "walk", "video_start_time": 304}
CLIP = {"clip_uid": "a", "video_start_sec": 300, "video_end_sec": 780}
CLIP["annotations"] = [{"labels": [MOMENT, MOMENT | {"label": "talk", "primary": False}]}]
ELAN = "Begin Time - ss.msec\tEnd Time - ss.msec\taction\tgaze\n"
WAV_FIRST = (
    '<MEDIA_DESCRIPTOR MEDIA_URL="file:///sound.wav" MIME_TYPE="audio/x-wav"/>'
    '<MEDIA_DESCRIPTOR MEDIA_URL="file:///a.mp4" TIME_ORIGIN="2000"/>'
)
LAYOUTS = {
    "a label a frame": ({"v.txt": LABELS}, {"fps": 1}, FRAMES),
    "an id a frame": (
        {"v.txt": "0\n" * 3 + "1\n" * 4 + "2\n" * 5, "mapping.txt": "0 SIL\n1 take\n2 pour"},
        {"fps": 1},
        FRAMES,
    ),
    "ranges of frames": (
        {"v.txt": "1-3 SIL\n4-7 take\n8-12 pour\n".replace("\n", "\r")},
        {"fps": 1},
        FRAMES,
    ),
    "a range in a cell": ({"a.csv": "video,time,label\nv,12-18,jump\nv,1:05 to 1:10.5,run"}, {}, V),
    "Ego4D": ({"a.json": {"videos": [{"split": "val", "clips": [CLIP]}]}}, {}, WALK),
    "Ego4D's clips": ({"a.json": {"a": {"fps": 1.9, "annotations": [MOMENT]}}}, {}, WALK),
    "columns in JSON": (
        {"a.json": {"database": {"a": {"annotations": [{"t0": 4, "t1": "0:09", "label_id": 0}]}}}},
        {"columns": {"start": "t0", "end": "t1"}, "class_names": ["walk"]},
        WALK,
    ),
    "segments by number": ({"a.json": {"a": {"fps": 5, "annotations": {"1": MOMENT}}}}, {}, WALK),
    "a clip with times of its own": (
        {"a.json": [{"video": "a", "start": 0, "end": 60, "label": "day", "events": [MOMENT]}]},
        {},
        WALK,
    ),
    "JSON lines": (
        {"a.jsonl": '{"video": "a", "label": "walk", "segments": [[4, 9]]}\n'},
        {},
        WALK,
    ),
    "an .eaf file and a table": (
        {"t.csv": TRUTH, "b.eaf": eaf({"action": [(1, "walk")]})},
        {},
        V | WALK,
    ),
    "an .eaf file and its export": (
        {
            "a.txt": "action\t\t4.0\t9.0\twalk",
            "a.eaf": eaf({"action": [(1, "walk")]}, WAV_FIRST.replace("a.mp4", "cam.mp4")),
        },
        {},
        WALK,
    ),
    "a tier two levels down": (
        {"a.eaf": eaf({"Move": [(1, "m")], "Hand": [(2, "left", 1)], "Shape": [(3, "walk", 2)]})},
        {"columns": {"label": "Shape"}},
        WALK,
    ),
    "sound before video": ({"b.eaf": eaf({"t": [(1, "x")]}, WAV_FIRST)}, {}, {"a": [(6, 11, "x")]}),
    "CVAT's attribute": (
        {"a.xml": GOAT},
        {"fps": 1, "columns": {"label": "behavior"}},
        {"a": [(0, 2, "graze"), (2, 3, "walk")]},
    ),
    "CVAT's shapes": ({"a.xml": cvat(map(lone_shape, range(100, 225)))}, {"fps": 25}, WALK),
    "BORIS, two cameras": (
        {"a.csv": boris("Time offset (s),Media duration (s),FPS", "0.0,60.000|61.000,25|30")},
        {},
        WALK,
    ),
    "BORIS, frames agree": ({"a.csv": boris("FPS,Image index start", "25,100")}, {}, WALK),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(read, layout):
    files, dialect, expected = LAYOUTS[layout]
    assert instances(read(files, **dialect)) == expected


TASK = {"data": {"video": "a.mp4", "fps": 30}}
REGION = {"ranges": [{"start": 1, "end": 9}], "timelinelabels": ["walk"]}
TASK["annotations"] = [{"result": [{"value": REGION}]}]
ENTRY = json.dumps({"annotations": [{"segment": [1, 2], "label": "x"}]})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", ELAN + "1.0\t10.0\tcook\t\n2.0\t3.0\tcook\tpan", r"line 3: .* the \.eaf file"),
        ("a.txt", '"#file:///a.mp4 -- offset: 500, x"\nact\t\t1.0\t4.0\twalk', "offset of 500 ms"),
        ("a.txt", '"#day1.eaf"\nact\t\t1.0\t4.0\twalk', "name in a row of its own"),
        ("a.eaf", eaf({"s": [(1, "x")], "action": [(2, "a", 1), (3, "b", 1)]}), "no times of its"),
        ("a.csv", boris("FPS,Image index start", "25,350"), "frame 350 is at 14 s"),
        ("a.csv", boris("FPS,Image index start", "25,NA"), "8.22.17 or later"),
        ("a.csv", boris("Total length", "120"), "BORIS 7 or earlier"),
        ("a.xml", GOAT, "are label, behavior"),
        ("a.xml", cvat(map(lone_shape, range(0, 100, 5))), "single frames, with gaps"),
        ("a.json", [TASK], "24 by default"),
        (
            "a.json",
            via((0, [1, 2], "x"), (1, [5, 7], "y"), names=["p/c.mp4", "q/c.mp4"]),
            "two diff",
        ),
        ("a.json", [{"video": "a", "events": [{"frame": 40, "label": "x"}]}], "no start and end"),
        ("a.json", {"url": "g", "annotations": [{"position": "1", "label": "x"}]}, "no start and"),
        ("a.csv", "video,time,label\na,4,x", "no start and end"),
        ("a.json", f'{{"a": {ENTRY}, "a": {ENTRY}}}', "'a' is given twice"),
        ("a.csv", "a,1,2,x\nvideo,start,end,label\nb,1,2,x", "line 1: a row stands above"),
        ("a.csv", "video,von,bis,was,subset\na,1,2,x,test\na,3,4,y,test", "no column for start"),
        ("a.txt", LABELS.replace("take\n", "\n", 1), "line 4: .* is empty"),
        ("a.txt", "0-3 SIL\n3-7 take", "count from 1"),
        ("more.xlsx", "PK", "CSV UTF-8"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_what_would_need_a_guess_is_refused(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read({name: content, "other.csv": TRUTH})


def test_the_short_cut_gives_what_the_rows_give(read):
    entry = {"subset": "Test", "duration_second": 9.5, "duration_frame": 200, "feature_frame": 192}
    segments = [{"segment": ["1.5", 2], "label": 7}, {"segment": [3, 4], "label": "x"}]
    entries = {
        "v_QOlSCBRmfWY": entry | {"annotations": segments},
        "b": {"annotations": [], "fps": 5},
    }
    files = {"a.json": {"database": entries}}
    assert read(files) == read(files, columns={"label": "label"})


@pytest.mark.parametrize(
    ("files", "columns"),
    [
        ({"a.csv": "start,end,label\n1,4,x", "b.csv": "start,end,label\n2,5,x"}, {}),
        ({"a.csv": "1,4,x", "b.csv": "2,5,x"}, {"start": 1, "end": 2, "label": 3}),
    ],
)
@pytest.mark.parametrize("subsets", ["table", "folders", "lists"])
def test_a_file_a_video_gets_its_subset(own, files, columns, subsets):
    for (name, text), subset in zip(files.items(), ("train", "test"), strict=True):
        own.write(f"annotations/{subset if subsets == 'folders' else 'all'}/{name}", text)
        if subsets == "lists":
            own.write(f"annotations/splits/{subset}.split1.bundle", f"{name}\n")
    if subsets == "table":
        own.write("annotations/subsets.csv", "video,subset\na,training\nb,test")
    own.write("dataset.json", {"columns": columns | {"video": "{file}"}})
    dataset = own.load()
    assert (list(dataset.training), list(dataset.test)) == (["a"], ["b"])
    assert dataset.test["b"].instances == ((2, 5, "x"),)


def test_segments_without_the_class_are_counted_and_stop_a_run(own, cli):
    own.write("annotations/train/a.json", via((0, [1, 2], "stir"), (0, [5, 7], "_DEFAULT")))
    own.write("annotations/test/b.json", via((0, [1, 3], "stir"), names=["b.mp4"]))
    other = via((0, [1, 2], "pour"), (0, [4, 6], "stir"), names=["c.mp4"], attribute="LINE")
    own.write("annotations/test/c.json", other)
    own.write("annotations/notes.docx", "")
    own.write("dataset.json", {"columns": {"label": "Step"}})
    status, out, _ = cli("data", "check", "own", "--data", own.root)
    assert status == 0
    assert "Rows: 5 found, 2 used\nLeft out: 2 file without the tier, 1 no class" in out
    assert "notes.docx: not a format that is read" in out and "Runs will stop" in out
    assert "stir 1 1 1.5" in " ".join(out.split())
    found = own.write("p.txt", "b 1 3 stir 1")
    for use in (own.load, lambda: score(own.folder / "annotations", found)):
        with pytest.raises(UserError, match="3 of 5 instances would be left out"):
            use()
    accepted = ["no class", "file without the tier"]
    assert score(own.folder / "annotations", found, accept_left_out=accepted).average_map == 1


@pytest.mark.parametrize(
    ("late", "subset", "stops"), [(1, "a", False), (9, "a", True), (1, "b", True)]
)
def test_a_loss_that_can_move_a_score_stops_the_run(own, late, subset, stops):
    rows = [f"a,{n},{n + 1},x,train,900" for n in range(500)] + ["b,1,2,x,test,900"]
    rows += [f"{subset},{1000 + n},2000,x,," for n in range(late)]
    own.write("annotations/a.csv", "\n".join(["video,start,end,label,subset,duration", *rows]))
    if stops:
        with pytest.raises(UserError, match=f"{late} past the end"):
            own.load()
    else:
        assert own.load().dropped == {"past the end": 1}


def test_whole_numbers_that_would_make_hours_need_their_unit(own):
    entry = {"duration": 24000, "actions": [[0, 300, 750]]}
    videos = {"a": entry | {"subset": "training"}, "b": entry | {"subset": "testing"}}
    own.write("annotations/a.json", videos)
    with pytest.raises(UserError, match="no unit is given"):
        own.load()
    own.write("dataset.json", {"time_unit": "frames", "fps": 25})
    assert own.load().test["b"][2:4] == (960, ((12, 30, "0"),))


ROWS = [("00:12", "00:18", "jump"), ("01:05", "01:10.5", "run")]


@pytest.mark.parametrize(
    "found",
    [
        {"results": {"v": [{"segment": [s, e], "label": c, "score": 1} for s, e, c in ROWS]}},
        [
            {"video": "v", "start_time": s, "end_time": e, "label": c, "score": 1}
            for s, e, c in ROWS
        ],
        "video,timestamp,label,score\n" + "\n".join(f"v,{s} - {e},{c},1" for s, e, c in ROWS),
    ],
)
def test_detections_with_clock_times(own, found):
    assert score(own.write("a.csv", TRUTH), own.write("p.txt", found)).average_map == 1


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("episode,start,end,label,score\nb\na,1,2,0,1\nc,,,,", 1),
        ("b\na 1 2 0 1\nc", 1),
        ("episode,start,end,label,score\na,,,,\nb,,,,\nc", 0),
        ("episode\na\nb\nc", 0),
        ('{"a": [{"segment": ["0:01", 2], "label": 0, "score": 1}], "b": [], "c": []}', 1),
        ('[{"episode": "a"}, {"episode": "b"}, {"episode": "c"}]', 0),
    ],
)
def test_nothing_found_is_an_answer(own, text, count):
    found = read_predictions(own.write("p.txt", text))
    assert found.video_names == ["a", "b", "c"]
    assert (found.video.tolist(), found.start.tolist()) == ([0] * count, [1] * count)
