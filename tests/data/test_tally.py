"""Whatever the reader, each row that a file holds is used, or left out with its reason."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpad_bench.data.dataset import read_dataset

DURATION = 50
# A start, an end and a class. The first row of each video is sound, and the others may not be.
ROWS = st.lists(
    st.tuples(st.integers(5, 60), st.integers(5, 60), st.sampled_from(["x", "y", "Ambiguous"])),
    max_size=5,
).map(lambda rows: [(1, 3, "x"), *rows, *rows[:1]])


def lines(header, row):
    return lambda v, rows: "\n".join(
        [header, *(row.format(v=v, s=s, e=e, c=c) for s, e, c in rows)]
    )


def eaf(video, rows):
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="{t}" TIME_VALUE="{t}000"/>' for t in range(61))
    row = '<ANNOTATION><A TIME_SLOT_REF1="{s}" TIME_SLOT_REF2="{e}">'
    row += "<ANNOTATION_VALUE>{c}</ANNOTATION_VALUE></A></ANNOTATION>"
    gaze = [(start, end, "left") for start, end, _ in rows]
    tiers = "".join(
        f'<TIER TIER_ID="{tier}">{lines("", row)(video, own)}</TIER>'
        for tier, own in (("action", rows), ("gaze", gaze))
    )
    return f"<ANNOTATION_DOCUMENT>{slots}{tiers}</ANNOTATION_DOCUMENT>"


def cvat(video, rows):
    row = '<track label="{c}"><box frame="{s}"/><box frame="{e}" outside="1"/></track>'
    return f"<annotations>{lines('', row)(video, rows)}</annotations>"


def label_studio(video, rows):
    result = [{"value": {"start": s, "end": e, "labels": [c]}} for s, e, c in rows]
    annotations = [{"result": result}, {"result": result, "was_cancelled": True}]
    return [{"data": {"video": video}, "annotations": annotations}]


def via(video, rows):
    marks = [{"vid": 1, "z": z, "av": {"1": c}} for s, e, c in rows for z in ([s, e], [s])]
    files = {"1": {"fname": video}}
    return {"attribute": {"1": "step"}, "file": files, "metadata": dict(enumerate(marks))}


def ego4d(video, rows):
    moments = [
        {"start_time": s, "end_time": e, "label": c, "primary": primary}
        for s, e, c in rows
        for primary in (True, False)
    ]
    clip = {"clip_uid": video, "video_start_sec": 0, "video_end_sec": DURATION}
    return {"videos": [{"clips": [clip | {"annotations": [{"labels": moments}]}]}]}


def activitynet(video, rows):
    return {video: {"annotations": [{"segment": [s, e], "label": c} for s, e, c in rows]}}


def charades(video, rows):
    return f"id,actions\n{video}," + ";".join(f"{c} {s} {e}" for s, e, c in rows)


BORIS = "Observation id,Behavior,Behavior type,Start (s),Stop (s)"
# The suffix, the writer, and whether it adds a row that is no instance for each one that is.
READERS = {
    "table": ("csv", lines("video,start,end,label", "{v},{s},{e},{c}"), False),
    "ranges": ("csv", lines("video,range,label", "{v},{s} - {e},{c}"), False),
    "ActivityNet": ("json", activitynet, False),
    "triples": ("json", lambda v, rows: {v: {"actions": [[c, s, e] for s, e, c in rows]}}, False),
    "Charades": ("csv", charades, False),
    "BORIS": ("csv", lines(BORIS, "{v},{c},STATE,{s},{e}\n{v},{c},POINT,{s},{s}"), True),
    "ELAN's text": (
        "txt",
        lines("", "action\t\t{s}.0\t{e}.0\t{c}\ngaze\t\t{s}.0\t{e}.0\tleft"),
        True,
    ),
    "ELAN": ("eaf", eaf, True),
    "Label Studio": ("json", label_studio, True),
    "VIA": ("json", via, True),
    "Ego4D": ("json", ego4d, True),
}


def tally_of(suffix, contents):
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, "own", "annotations")
        folder.mkdir(parents=True)
        (folder.parent / "dataset.json").write_text('{"fps": 1}')
        facts = f"video,subset,duration\na,train,{DURATION}\nb,test,{DURATION}\nc,val,{DURATION}"
        (folder / "videos.csv").write_text(facts)
        (folder / "README.md").touch()
        for video, content in contents.items():
            text = content if isinstance(content, str) else json.dumps(content)
            (folder / f"{video}.{suffix}").write_text(text)
        dataset, _ = read_dataset("own", root)
    tally, videos = dataset.tally, [*dataset.training.values(), *dataset.test.values()]
    assert tally.found == tally.used + sum(tally.left_out.values())
    assert tally.used == sum(len(video.instances) for video in videos)
    assert (tally.files_read, list(tally.files_skipped)) == (len(contents) + 1, ["README.md"])
    return tally


def usable(rows):
    return {(s, e, c) for s, e, c in rows if s < min(e, DURATION) and c != "Ambiguous"}


@pytest.mark.parametrize("reader", READERS)
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(st.fixed_dictionaries({"a": ROWS, "b": ROWS, "c": ROWS}))
def test_the_tally_adds_up(reader, videos):
    suffix, write, doubles = READERS[reader]
    contents = {video: write(video, rows) for video, rows in videos.items()}
    repeats = suffix in ("csv", "json")
    tally = tally_of(suffix, contents | ({"copy": contents["a"]} if repeats else {}))
    written = sum(map(len, videos.values())) + repeats * len(videos["a"])
    assert tally.found == written * (1 + doubles)
    assert tally.used == len(usable(videos["a"])) + len(usable(videos["b"]))
    assert tally.left_out["in neither subset"] == len(videos["c"])


@pytest.mark.parametrize("reader", ["a label a frame", "ranges of frames", "CVAT"])
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(3, 9), min_size=1, max_size=5))
def test_the_tally_of_frames_adds_up(reader, lengths):
    labels = [("x", "background", "y")[at % 3] for at in range(len(lengths))]
    rows = [(sum(lengths[:at]), sum(lengths[: at + 1]), c) for at, c in enumerate(labels)]
    suffix, text = {
        "a label a frame": ("txt", "".join(f"{c}\n" * (e - s) for s, e, c in rows)),
        "ranges of frames": ("txt", "".join(f"{s + 1}-{e} {c}\n" for s, e, c in rows)),
        "CVAT": ("xml", cvat("", rows)),
    }[reader]
    tally = tally_of(suffix, {"a": text, "b": text})
    assert tally.found == 2 * len(rows)
    background = 2 * labels.count("background") * (reader != "CVAT")
    assert Counter(tally.left_out) == Counter(background=background)
