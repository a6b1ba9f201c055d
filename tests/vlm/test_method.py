"""What the model is shown, and what the result says of it."""

import json

import pytest

from fpad_bench import UserError, detect, estimate_run
from fpad_bench.protocol.tracks import TRACKS
from tests import tiny_video
from tests.vlm.stand_in import completion, picture


def parts(server, kind):
    every = (part for one in server.requests for part in one["messages"][0]["content"])
    return [part for part in every if part["type"] == kind]


def words(server):
    return " ".join(part["text"] for part in parts(server, "text"))


def on_track(track):
    if TRACKS[track].is_zero_shot:
        return {"track": track, "ways": None, "episodes": None}
    return {"track": track, "ways": min(TRACKS[track].ways, 2), "negatives": 0}


@pytest.mark.parametrize("track", TRACKS)
def test_a_model_that_sees_all_scores_in_full_on_every_track(vlm, server, track):
    result = vlm(on_track(track)).result
    assert result.metrics.pooled.at(0.95) == 1
    assert result.method.uses_text == ('"blue"' in words(server)) == TRACKS[track].is_zero_shot
    assert (result.method.name, result.method.address) == ("vlm (painter)", "vlm")
    assert (result.features.backbone, result.method.repeatable) == ("no backbone", False)
    calls = len(server.requests)
    assert result.usage.items() >= {"requests": calls, "unreadable replies": 0}.items()
    assert result.usage.items() >= {"prompt tokens": 100 * calls}.items()
    assert result.usage["completion tokens"] == 7 * calls


@pytest.mark.parametrize(("show", "frames"), [("examples", 16), ("names", 8), ("both", 16)])
def test_a_setting_says_what_is_shown_and_a_dry_run_counts_it(
    vlm, server, colours, settings, show, frames
):
    options = colours | {"settings": settings | {"show": show}}
    before = estimate_run("vlm", options.pop("dataset"), options)
    assert (before.calls, before.frames, server.requests) == (8, 8 * frames, [])
    result = vlm(show=show).result
    assert (len(server.requests), len(parts(server, "image_url"))) == (8, 8 * frames)
    assert result.method.uses_text == ("blue" in words(server)) == (show != "examples")
    assert "test_" not in words(server)
    assert result.score == 1


def test_the_entry_follows_the_model_and_not_how_it_is_reached(vlm, server, other_server):
    first = vlm().result
    assert (first.lineage, first.leakage.status) == (["unknown"], "unknown")
    same = vlm(base_url=other_server.url, concurrency=1, timeout=9, retries=0, pretrained_on="web")
    assert (same.result.entry, same.result.lineage) == (first.entry, ["web"])
    assert (len(server.requests), other_server.requests) == (8, [])
    assert vlm(model="other").result.entry != first.entry
    assert [one["model"] for one in server.requests[8:]] == ["other"] * 8


def test_the_prompt_and_the_request_are_the_users(vlm, server):
    vlm(prompt='{"a": {0}} costs $5 {x $activities in ${seconds}s', request={"seed": 3})
    request = server.requests[0]
    last = request.pop("messages")[0]["content"][-1]["text"]
    assert last == '{"a": {0}} costs $5 {x "Activity A", "Activity B" in 8.0s'
    assert request == {"model": "painter", "seed": 3}


def test_unreadable_and_cut_off_replies_find_nothing_and_are_counted_and_kept(vlm, server):
    server.faults = {
        1: (200, completion("Activity A: 0-5\nActivity B: 1-", "length")),
        2: (200, completion(None) | {"usage": None}),
        3: (200, completion("[]")),
        "all": (200, completion("What a lovely video!")),
    }
    result, path = vlm(concurrency=1)
    assert result.score == 0
    assert result.usage == {
        "requests": 8,
        "prompt tokens": 700,
        "completion tokens": 49,
        "unreadable replies": 7,
        "cut-off replies": 1,
        "replies without a token count": 1,
    }
    lines = path.with_suffix(".replies.jsonl").read_text().splitlines()
    replies = {reply for line in lines for reply in json.loads(line)["replies"]}
    assert replies > {"0 to 8 s, cut off: Activity A: 0-5\nActivity B: 1-", "0 to 8 s: []"}
    assert "8 to 16 s, unreadable: What a lovely video!" in replies


def test_a_backbone_is_refused(vlm, colours):
    with pytest.raises(UserError, match="Leave out --backbone"):
        vlm({"backbone": str(colours["data"] / "c3d.safetensors")})


@pytest.fixture
def video(tmp_path):
    return tiny_video.film(tmp_path / "long.mp4", [(5, 9, "blue"), (20, 24, "red")], 30)


@pytest.mark.parametrize("by_name", [False, True])
def test_in_detect(cli, server, settings, video, tmp_path, by_name):
    for name in ("blue", "red"):
        tiny_video.film(tmp_path / f"examples/{name}/1.mp4", [(0, 2, name)], 2)
    command = ["detect", video, "--model", "vlm", "--out", tmp_path, "--json"]
    command += [f"--set={name}={value}" for name, value in settings.items()]
    command += ["--text=blue", "--text=red"] if by_name else ["--examples", tmp_path / "examples"]
    status, _, err = cli(*command, "--max-calls", 3)
    assert (status, "needs 4 call(s)" in err, server.requests) == (2, True, [])
    _, out, err = cli(*command)
    found = json.loads(out)
    assert [[*one.values()] for one in found["segments"]] == [
        [5, 9, "blue", 0.5],
        [20, 24, "red", 0.5],
    ]
    assert (found["usage"]["requests"], len(found["replies"])) == (4, 4)
    assert ("blue" in words(server)) == by_name
    assert picture(parts(server, "image_url")[0]).size == (16, 16)
    assert "127.0.0.1" not in out + err


def test_detect_goes_on_after_an_error_and_lists_every_segment(server, settings, video):
    server.faults = {2: (200, completion("blue: 1-4, confidence 0.1\nblue: 2-3")), 3: (400, {})}
    options = {"text": "blue", "model": "vlm", "settings": settings | {"concurrency": 1}}
    with pytest.raises(UserError, match="status 400"):
        detect(video, **options)
    found = detect(video, **options)
    assert [(one.start, one.score) for one in found.segments] == [(5, 0.5), (9, 0.1), (10, 0.5)]
    assert len(server.requests) == 5
