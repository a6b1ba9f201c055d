"""The guides' commands run, and print what the manual shows. See also test_method_guides.py."""

import json
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import fpad_bench
from fpad_bench.data.video.writing import write_video
from tests import tiny as tiny_data
from tests import tiny_video
from tests.manual import ROOT, blocks, follow, only_with_output, steps
from tests.vlm.stand_in import StandIn

pytestmark = pytest.mark.usefixtures("new_user")


@pytest.mark.parametrize(
    ("page", "outputs"),
    [
        ("getting-started", 3),
        ("api", 1),
        ("data", 1),
        ("matcher", 1),
        ("overlap", 1),
        ("protocol", 1),
        ("splits", 4),
        ("sweeps", 2),
        ("video", 2),
    ],
)
def test_a_page_shows_what_its_steps_print(cli, page, outputs):
    page = f"docs/{page}.md"
    Path("mine.txt").write_text("Ping-pong\nSlam dunk\nTuning a guitar\nFiling taxes\n")
    Path("nms.toml").write_text(blocks("docs/sweeps.md", "toml")[0])
    assert follow(cli, page, only_with_output(page)) == outputs


def test_two_runs_are_inspected(cli):
    assert follow(cli, "docs/inspect.md") == 1


def test_a_backbone_is_pretrained_on_toy_and_used(cli):
    """tests/studies/test_demo.py has the first part of the page."""
    code, words = (step for step, shown in steps("docs/toy.md") if not shown)
    exec(code.replace("seed=0", "steps=2"), {})
    status, out, _ = cli(*words, "--episodes=2", "--set=steps=1", "--json")
    assert (status, len(json.loads(out)["features"]["pretrained_on"])) == (0, 1)


def test_your_own_data_goes_from_a_table_to_a_leaderboard(cli):
    page = "docs/own-data.md"
    tiny_data.write(Path("data"))
    folder = Path("data/tiny").rename("data/kitchen")
    (folder / "annotations/tiny.json").unlink()
    rows = [
        f"{name},{one['segment'][0]},{one['segment'][1]},{one['label']},{video['subset']},40"
        for name, video in tiny_data.annotations().items()
        for one in video["annotations"]
    ]
    header = blocks(page)[1].splitlines()[0]
    (folder / "annotations/labels.csv").write_text("\n".join([header, *rows]))
    (folder / "features/marks/features.json").write_text(blocks(page, "json")[0])

    quick = ["--episodes=20", "--set=steps=10"]
    assert follow(cli, page, lambda words: words + quick * ("dense" in words)) == 4
    results = [fpad_bench.load_result(path) for path in Path("results").rglob("*.json")]
    assert sorted(one.leakage.status for one in results) == ["controlled", *["overlapping"] * 2]
    assert "sliding-window" in Path("report/index.html").read_text()


def test_a_real_detectors_file_is_scored(cli, real_data):
    Path("thumos14").symlink_to(real_data / "thumos14")
    Path("crnet.json").symlink_to(real_data / "predictions/thumos14_crnet.json")
    assert follow(cli, "docs/scoring.md") == 1


def test_a_real_video_is_searched_by_name(cli, real_data):
    page = "docs/detect.md"
    Path("match.mp4").symlink_to(real_data / "video/thumos14/video_validation_0000949.mp4")
    # X-CLIP's scores differ a little between machines.
    assert follow(cli, page, only_with_output(page), figures=False) == 1
    segments = json.loads(Path("detections/match.mp4.json").read_text())["segments"]
    assert any(one["label"] == "discus throw" and 4 < one["start"] < 7 for one in segments)


def test_a_video_is_searched_by_example(cli):
    tiny_video.film(Path("match.mp4"), [(5, 9, "blue")])
    tiny_video.film(Path("examples/discus throw/1.mp4"), [(0, 4, "blue")], 4)
    backbone = ["--backbone", tiny_video.write(Path("data"))["backbone"]]
    follow(cli, "docs/detect.md", lambda words: words[-1] == "examples" and words + backbone)
    [found] = json.loads(Path("detections/match.mp4.json").read_text())["segments"]
    assert (found["label"], found["start"]) == ("discus throw", pytest.approx(5, abs=1))


def test_a_language_model_is_tried_and_its_requests_are_counted(cli, monkeypatch):
    """On blank videos of THUMOS14's lengths. The benchmark's own requests would take too long."""
    page, dataset = "docs/vlm.md", fpad_bench.load_dataset("thumos14")
    for name, video in (dataset.training | dataset.test).items():
        fps = 4 / Fraction(video.duration).limit_denominator(1000)
        write_video(Path(f"data/thumos14/videos/{name}.mp4"), np.zeros((4, 16, 16, 3), "u1"), fps)
    Path("data/thumos14/annotations").symlink_to(
        ROOT / "fpad_bench/data/reference/thumos14/annotations"
    )
    monkeypatch.setenv("FPAD_BENCH_DATA", "data")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    server = StandIn()

    def change(words):
        if not {"download", "--max-calls", "report"} & set(words):
            return [word.replace("$URL", server.url).replace("$MODEL", "any") for word in words]

    try:
        assert follow(cli, page, change) == 1
    finally:
        server.close()
    assert list(Path("trial").rglob("*.replies.jsonl"))


def test_the_picture_of_two_splits_is_true():
    classes = fpad_bench.load_dataset("thumos14").classes
    rows = fpad_bench.find_overlap(classes, ["sports1m"], dataset="thumos14").classes
    seen = {row.name for row in rows if row.overlaps("direct")}
    groups = ElementTree.parse(ROOT / "docs/images/controlled-split.svg").findall("{*}g")
    assert len(groups) == 4
    for group in groups:
        split, side = group.get("id").split("-")
        chips = zip(group.findall("{*}rect"), group.findall("{*}text"), strict=True)
        dashed = {text.text: "stroke-dasharray" in box.attrib for box, text in chips}
        names = getattr(fpad_bench.load_split("thumos14", split), side)
        assert dashed == {name: name in seen for name in names}
