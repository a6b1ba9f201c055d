"""Each tool's export of the same three instances."""

import csv
import io
import json

import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.reading import read_annotations
from fpad_bench.data.dialect import Dialect

ROWS = [("pool_a", 2, 6, "swim"), ("pool_a", 10, 14, "dive"), ("pool_b", 3, 9, "swim")]
TRUTH = {"pool_a": [(2, 6, "swim"), (10, 14, "dive")], "pool_b": [(3, 9, "swim")]}
AT_25 = {"fps": 25}


def table(header, row, rows=ROWS):
    lines = [row.format(v=v, s=s, e=e, n=e - s, c=c, i=int(c == "dive")) for v, s, e, c in rows]
    return "\n".join([header, *lines])


def of_video(video):
    return [row for row in ROWS if row[0] == video]


def per_video(suffix, content):
    return {f"{video}{suffix}": content(video) for video in TRUTH}


def frames(start, end, label):
    return {"ranges": [{"start": 25 * start + 1, "end": 25 * end}], "timelinelabels": [label]}


def region(start, end, label):
    return {"start": start, "end": end, "labels": [label]}


def box(start, end, label):
    sequence = [{"frame": 25 * start + 1}, {"frame": 25 * start + 3}]
    sequence.append({"frame": 25 * end, "enabled": False})
    return {"sequence": sequence, "labels": [label], "framesCount": 750, "duration": 30}


def tasks(value, location="/data/upload/3/9f2c01ab-{}.mp4"):
    return [
        {
            "data": {"video": location.format(video)},
            "annotations": [
                {"result": [{"value": value(*row)} for row in TRUTH[video]]},
                {"result": [{"value": value(0, 1, "swim")}], "was_cancelled": True},
            ],
        }
        for video in TRUTH
    ]


def flat_tasks():
    return [
        {"annotation_id": 1, "annotator": 1, "clip": f"s3://b/{video}.mp4?sign=a/b"}
        | {"marks": [frames(*row) for row in rows]}
        for video, rows in TRUTH.items()
    ]


def as_csv(records):
    writer = csv.DictWriter(text := io.StringIO(), list(records[0]))
    writer.writeheader()
    writer.writerows(record | {"marks": json.dumps(record["marks"])} for record in records)
    return text.getvalue()


def eaf(video):
    times = sorted({time for row in TRUTH[video] for time in row[:2]})
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{t}" TIME_VALUE="{1000 * t - 500}"/>' for t in times
    )
    row = (
        '<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t{s}" TIME_SLOT_REF2="t{e}">'
        "<ANNOTATION_VALUE>{c}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
    )
    return (
        f'<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/{video}.mp4" '
        f'TIME_ORIGIN="500"/></HEADER><TIME_ORDER>{slots}</TIME_ORDER><TIER TIER_ID="default"/>'
        f'<TIER TIER_ID="Moves">{table("", row, of_video(video))}</TIER></ANNOTATION_DOCUMENT>'
    )


def cvat(video, tags=False):
    body = "".join(
        "".join(f'<image id="{at}"><tag label="{c}"/></image>' for at in range(25 * s, 25 * e))
        if tags
        else f'<track label="{c}"><box frame="{25 * s}" outside="0"/><box frame="{25 * s + 1}" '
        f'outside="0"/><box frame="{25 * e}" outside="1"/></track>'
        for s, e, c in TRUTH[video]
    )
    meta = f"<meta><task><name>Task 7</name><source>{video}.mp4</source></task></meta>"
    return f"<annotations>{meta}{body}</annotations>"


BORIS = "Observation id,Media duration (s),Subject,Behavior,Behavior type,Media file name,"
BORIS_EVENTS = BORIS + "Start (s),Stop (s),Duration (s)"
BORIS_ROW = "day {v},30,,{c},STATE,D:\\clips\\{v}.MP4,{s},{e},{n}"
ELAN_TIERS = "Begin Time - hh:mm:ss.ms\tBegin Time - msec\tEnd Time - hh:mm:ss.ms\tEnd Time - msec"
ELAN_ROW = "00:00:{s:02}.000\t{s}000\t00:00:{e:02}.000\t{e}000"
TWO_TIERS = table(ELAN_TIERS + "\tMoves\tGaze\tFile", ELAN_ROW + "\t{c}\t\t{v}.eaf")
TWO_TIERS += "\n00:00:01.000\t1000\t00:00:02.000\t2000\t\tleft\tpool_a.eaf"
ELAN_PLAIN = "Moves\t\t{s}.0\t{e}.0\t{c}\t{v}.eaf"
MIXED_TIERS = {"a.txt": table("", ELAN_PLAIN), "pool_c.txt": "Gaze\t\t1.0\t2.0\tleft"}
PERSONS = table("", ELAN_PLAIN).replace("Moves", "Action").replace("n\t\t3", "n B\t\t3")
VIA_ATTRIBUTES = {
    "1": {"aname": "line"},
    "2": {"aname": "Move", "options": {"0": "swim", "1": "dive"}},
}
EPIC = table(
    "video_id,start_timestamp,stop_timestamp,start_frame,stop_frame,verb,verb_class",
    "{v},00:00:{s:02}.00,00:00:{e:02}.00,{s}60,{e}60,do,{i}",
)
TRIPLES = {
    video: {"actions": [[1 + (c == "dive"), s, e] for s, e, c in rows]}
    for video, rows in TRUTH.items()
}
EXPORTS = {
    "BORIS": {"a.csv": table(BORIS_EVENTS, BORIS_ROW) + "\nday pool_b,30,,blink,POINT,,4,4,NA"},
    "BORIS, with times of day": {
        "a.csv": table(
            "Observation id,Media file,Start time,Stop time,Behavior,Behavior type,"
            "Start (s),Stop (s)",
            "o{v},T:/{v}.mp4,2000-01-01T00:00:00,2000-01-01T00:00:00,{c},STATE,{s},{e}",
        )
    },
    "BORIS, with the video as the source": {
        "a.csv": table(
            "Observation id,Source,Behavior,Behavior type,Start (s),Stop (s),Media file name",
            "o{v},player #1:C:/{v}.mp4,{c},STATE,{s},{e},NA",
        )
    },
    "BORIS, tabular": {
        "a.csv": table(BORIS + "Time", "{v},30,,{c},START,NA,{s}\n{v},30,,{c},STOP,NA,{e}")
    },
    "BORIS, tabular of old": per_video(
        ".csv",
        lambda video: table(
            "Observation id,7,,\n,,,\nTime,Media file path,Total length,Behavior,Status",
            "{s},/m/{v}.avi,30,{c},START\n{e},/m/{v}.avi,30,{c},STOP",
            of_video(video),
        ),
    ),
    "ELAN, a file a video": per_video(
        ".txt",
        lambda video: table(
            "Begin Time - msec\tEnd Time - msec\tdefault\tMoves",
            "{s}000\t{e}000\t\t{c}",
            of_video(video),
        ),
    ),
    "ELAN, two tiers": {"a.txt": TWO_TIERS, "dialect": {"columns": {"label": "moves"}}},
    "ELAN, no header": per_video(
        ".txt",
        lambda video: table(
            "",
            "Moves\t\t00:00:{s:02}.000\t{s}.0\t00:00:{e:02}.000\t{e}.0\t00:00:0{n}.000\t{n}.0\t{c}",
            of_video(video),
        ),
    ),
    "ELAN, no header, many files": {
        "a.txt": table("", "M\tAnn\t{s}000\t{e}000\t{c}\t{v}.eaf\t/e/{v}.eaf")
    },
    "ELAN, with a column of subsets": {
        "a.txt": table(ELAN_TIERS + "\tMoves\tFile\tPart", ELAN_ROW + "\t{c}\t{v}.eaf\ttest"),
        "dialect": {"columns": {"subset": "Part"}},
    },
    "a table of two annotators": {
        "a.csv": table("video,start,end,label,coder", "{v},{s},{e},{c},P{s}")
    },
    "ELAN, as CSV": per_video(
        ".csv", lambda video: table("", '"Moves","",{s}.0,{e}.0,"{c}"', of_video(video))
    ),
    "ELAN, a tier a class": {
        "a.txt": table("", "{c}\t\t{s}.0\t{e}.0\t\t{v}.eaf"),
        "dialect": {"columns": {"label": "{tier}"}},
    },
    "ELAN, a tier a person": {"a.txt": PERSONS, "dialect": {"columns": {"label": "action*"}}},
    "ELAN, a file without the tier": MIXED_TIERS | {"dialect": {"columns": {"label": "Moves"}}},
    "ELAN, a file named like a class list": {
        "a.txt": table("", ELAN_PLAIN, ROWS[:2]),
        "class_3b.txt": table("", ELAN_PLAIN, ROWS[2:]),
    },
    "ELAN, its own files": per_video(" v2.eaf", eaf),
    "VIA": {
        "a.csv": table(
            "# Exported using a tool (with an address)\n# CSV_HEADER = metadata_id,file_list,"
            "temporal_segment_start,temporal_segment_end,metadata",
            '"1_x","[""{v}.mp4""]",{s},{e},"{{""TEMPORAL-SEGMENTS"":""{c}""}}"',
        )
    },
    "VIA, with attributes": {
        "a.csv": table(
            f"# ATTRIBUTE = {json.dumps(VIA_ATTRIBUTES)}\n# CSV_HEADER = metadata_id,file_list,"
            'flags,temporal_coordinates,metadata\n"1_y","[""pool_a.mp4""]",0,"[2.4]","{""1"":""box""}"',
            '"1_x","[""{v}.mp4""]",0,"[{s},{e}]","{{""1"":""_DEFAULT"",""2"":""{i}""}}"',
        )
    },
    "VIA, project": {
        "a.json": {
            "project": {"pname": "x"},
            "attribute": VIA_ATTRIBUTES,
            "file": {video: {"fname": f"{video}.mp4"} for video in TRUTH},
            "view": {video[-1]: {"fid_list": [video]} for video in TRUTH},
            "metadata": {
                f"m{s}": {"vid": v[-1], "z": [s, e], "av": {"2": str(int(c == "dive"))}}
                for v, s, e, c in ROWS
            },
        }
    },
    "Label Studio": {"a.json": tasks(frames), "dialect": AT_25},
    "Label Studio, seconds": {"a.json": tasks(region, "/data/local-files/?d=my%20clips/{}.mp4")},
    "Label Studio, a file a task": dict(zip(("1.json", "2.json"), tasks(region), strict=True)),
    "Label Studio, boxes": {"a.json": tasks(box)},
    "Label Studio, JSON-MIN": {"a.json": flat_tasks(), "dialect": AT_25},
    "Label Studio, CSV": {"a.csv": as_csv(flat_tasks()), "dialect": AT_25},
    "CVAT, tracks": per_video(".xml", cvat) | {"dialect": AT_25},
    "CVAT, tags": per_video(".xml", lambda video: cvat(video, tags=True)) | {"dialect": AT_25},
    "Charades": {
        "Charades_v1_train.csv": "id,script,actions,length\n"
        'pool_a,"Swims, dives",c000 2 6;c001 10 14,30\n'
        "pool_b,Swims,c000 3.00 9.00,30\npool_c,Rests,,30",
        "Charades_v1_classes.txt": "c000 swim\nc001 dive",
        "Charades_v1_objectclasses.txt": "o000 None",
        "Charades_v1_mapping.txt": "c000 o000 v000",
        "test_submission_caption.txt": "pool_a a person swims.",
    },
    "EPIC-Kitchens": {
        "EPIC_100_train.csv": EPIC,
        "EPIC_100_test_timestamps.csv": "video_id,start_timestamp,stop_timestamp\nz,0:01,0:02",
        "EPIC_100_tail_verbs.csv": "verb\n1",
        "EPIC_100_video_info.csv": "video_id,duration,fps,resolution\npool_a,30.1,59.94,64x48",
        "EPIC_100_verb_classes.csv": "id,key,instances,category\n0,swim,[],move\n1,dive,[],move",
        "dialect": {"columns": {"label": "verb_class"}},
    },
    "PointTAD": {"a.json": TRIPLES, "dialect": {"class_names": ["swim", "dive"]}},
    "PointTAD, with the publisher's list": {"a.json": TRIPLES, "class_list.txt": "2 dive\n1 swim"},
    "MultiTHUMOS": {
        "swim.txt": "pool_a 2 6\npool_b 3 9",
        "dive.txt": "pool_a 10 14",
        "unused.txt": "",
        "class_list.txt": "1 swim\n2 dive",
    },
    "a table a class": {
        "swim.csv": "video,start,end\npool_a,2,6\npool_b,3,9",
        "dive.csv": "video,start,end\npool_a,10,14",
        "dialect": {"columns": {"label": "{file}"}},
    },
    "rows as JSON": {
        "a.json": [{"clip": v, "onset": s, "offset": e, "class": c} for v, s, e, c in ROWS]
    },
}


@pytest.fixture
def read(tmp_path):
    def instances(files):
        for name, content in files.items():
            if name != "dialect":
                text = content if isinstance(content, str) else json.dumps(content)
                (tmp_path / name).write_text(text)
        videos = read_annotations(tmp_path, Dialect(**files.get("dialect", {})))
        return {name: sorted(video.instances) for name, video in videos.items() if video.instances}

    return instances


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_truth(read, export):
    assert read(EXPORTS[export]) == TRUTH


def annotated_twice():
    twice = tasks(region)
    twice[0]["annotations"][1]["was_cancelled"] = False
    return twice


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": TWO_TIERS}, r"are Moves, Gaze\.[^$]*--columns label=Moves"),
        ({"a.txt": TWO_TIERS, "dialect": {"columns": {"label": "Hands"}}}, "no tier .* 'Hands'"),
        ({"a.txt": PERSONS}, "are Action, Action B"),
        ({"a.csv": "video,start,end,label,coder\na,2,6,swim,A\na,2.2,6,swim,B"}, "both mark swim"),
        (
            {"a.txt": MIXED_TIERS["a.txt"], "classroom.csv": "Film,Von,Bis,Art\nb,1,2,x"},
            "among Film",
        ),
        (MIXED_TIERS, "different tiers.* are Moves, Gaze"),
        ({"a.csv": "Time offset (s),3\n" + EXPORTS["BORIS, tabular"]["a.csv"]}, "offset of 3 s"),
        ({"a.json": {"project_name": "x", "behaviors_conf": {}}}, "a BORIS project"),
        ({"a.json": tasks(frames)}, 'frameRate of its Video tag[^$]*"fps"'),
        ({"a.json": annotated_twice()}, "task 1: pool_a.mp4 is annotated more than once"),
        (
            {"a.csv": table(BORIS_EVENTS, BORIS_ROW.replace("day {v}", "{c}"))},
            "line 3: pool_a.MP4 is coded",
        ),
        (
            {"a.csv": table(BORIS_EVENTS, BORIS_ROW.replace("day {v}", "day"))},
            "several media files",
        ),
        ({"a.csv": table(BORIS_EVENTS + ",Time offset (s)", BORIS_ROW + ",5")}, "offset of 5 s"),
        ({"a.csv": BORIS + "Time\na,30,,swim,START,NA,1"}, "line 2: this START has no STOP"),
        ({"a.csv": "id,actions,length\na,c000 1,30"}, "line 2: 'c000 1' is not a class, start"),
        ({"a.csv": EPIC}, r'no column for label among video_id, .*verb_class[^$]*\{"columns"'),
        ({"a.xml": cvat("pool_a").replace("</task>", "</task><task/>")}, "several tasks"),
        ({"a.xml": "<annotations>"}, "not valid XML"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_unclear_exports_are_refused(read, files, message):
    with pytest.raises(UserError, match=message):
        read(files)


def test_each_ticked_option_is_an_instance_and_the_default_line_is_none(read):
    project = EXPORTS["VIA, project"]["a.json"]
    values = enumerate(["0,1", "_DEFAULT"])
    metadata = {f"m{at}": {"vid": "a", "z": [2, 6], "av": {"2": value}} for at, value in values}
    found = read({"a.json": project | {"metadata": metadata}})
    assert found == {"pool_a": [(2, 6, "dive"), (2, 6, "swim")]}


def test_a_class_may_be_named_like_a_companion_file(read):
    files = {"swim.txt": "a 1 2", "Classify.txt": "a 3 4", "readme.txt": "See the paper."}
    assert read(files) == {"a": [(1, 2, "swim"), (3, 4, "Classify")]}


def test_multithumos_loads_as_published(own):
    own.write("annotations/Run.txt", "video_validation_0000311 1 2\nvideo_test_0000004 3 4")
    dataset = own.load()
    assert dataset.training["video_validation_0000311"].fps == 25
    assert dataset.test["video_test_0000004"].instances == ((3, 4, "Run"),)
