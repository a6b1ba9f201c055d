import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from fpad_bench.backbones.c3d import C3D
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import Framing
from fpad_bench.extraction.extract import extract
from fpad_bench.runs.run import run
from fpad_bench.search.detect import detect
from tests import tiny_video

TRUTH = [(5, 9, "blue"), (20, 24, "red"), (41, 45, "blue")]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    root = tmp_path_factory.mktemp("detect")
    tiny_video.film(root / "long.mp4", TRUTH, 60)
    for name in ("blue/1.mp4", "blue/2.MOV", "red/1.mp4"):
        tiny_video.film(root / "examples" / name, [(0, 4, name.split("/")[0])], 4)
    return root


@pytest.fixture(scope="module")
def options(home):
    return tiny_video.write(home)


def test_without_training(cli, home, options, tmp_path):
    words = ["detect", home / "long.mp4", "--examples", home / "examples", "--out", tmp_path]
    words += ["--backbone", options["backbone"]]
    status, out, _ = cli(*words, "--json")
    assert status == 0
    assert out == (tmp_path / "long.mp4.json").read_text()
    assert (tmp_path / "long.mp4.png").read_bytes().startswith(b"\x89PNG")
    for found, (start, end, label) in zip(json.loads(out)["segments"], TRUTH, strict=True):
        assert found["label"] == label
        assert (found["start"], found["end"]) == pytest.approx((start, end), abs=1)
    assert len(cli(*words)[1].splitlines()) == 1 + len(TRUTH)
    assert len(cli(*words, "--threshold", 2)[1].splitlines()) == 1


def test_a_folder_of_clips_is_one_class(home, options):
    found = detect(home / "long.mp4", home / "examples/blue", backbone=options["backbone"])
    assert found.examples == {"blue": 2}
    assert [round(one.start / 5) for one in found.segments] == [1, 8]


def test_a_model_trained_on_video_needs_no_other_file(home, options, tmp_path):
    backbone, model = shutil.copy(options["backbone"], tmp_path), tmp_path / "model.safetensors"
    own = options | {"backbone": f"{backbone},fps=4", "settings": tiny_video.QUICK}
    run("fpad", out=tmp_path, save_model=model, **own)
    (tmp_path / "c3d.safetensors").unlink()
    found = detect(home / "long.mp4", home / "examples", model=model)
    assert (found.method, found.synthetic) == ("fpad", True)
    assert found.segments
    with pytest.raises(UserError, match="trained to work from examples"):
        detect(home / "long.mp4", text="blue", model=model)
    tuned = load_backbone(model)
    assert (tuned.fps, tuned.pretrained_on[-1].classes) == (4, tuple(tiny_video.BASE))


@pytest.mark.parametrize("method", ["fpad", "matching-network", "cdc"])
def test_a_model_of_features_needs_the_backbone_that_made_them(method, home, options, tmp_path):
    backbone, model = options["backbone"], tmp_path / "model.safetensors"
    extract("colours", f"{backbone},stride=4", data=home)
    own = options | {"backbone": None, "settings": tiny_video.QUICK}
    run(method, out=tmp_path, save_model=model, **own)
    assert detect(home / "long.mp4", home / "examples", model=model, backbone=backbone).segments
    for other in (None, "random-c3d,width=0.02"):
        with pytest.raises(UserError, match="those very weights"):
            detect(home / "long.mp4", home / "examples", model=model, backbone=other)


def test_the_cache_notices_a_replaced_video(home, options, tmp_path):
    """The two files have the same size and times."""
    video, starts = tmp_path / "video.mp4", []
    for start in (5, 40):
        content = tiny_video.film(
            tmp_path / "new.mp4", [(start, start + 4, "blue")], 60
        ).read_bytes()
        spare = 200_000 - len(content)
        video.write_bytes(content + (spare + 8).to_bytes(4) + b"free" + bytes(spare))
        os.utime(video, (1e9, 1e9))
        found = detect(video, home / "examples/blue", backbone=options["backbone"])
        starts += [round(one.start / 5) * 5 for one in found.segments]
    assert starts == [5, 40]


def test_by_name(cli, home, options, tmp_path, monkeypatch):
    """A backbone that sees colours, and a text encoder that knows their names."""

    class Colours(C3D):
        text_encoder = "colours"

        def forward(self, clips):
            return clips.float().mean((1, 2, 3))

    def embed_text(encoder, sentences):
        return np.array([tiny_video.COLOURS[one.split()[-1]] for one in sentences]) / 250

    words = ["detect", home / "long.mp4", "--out", tmp_path, "--json", "--text", "Blue"]
    status, _, err = cli(*words, "--backbone", options["backbone"])
    assert (status, "needs a backbone that reads text" in err) == (2, True)
    monkeypatch.setattr("fpad_bench.backbones.hub.embed_text", embed_text)
    monkeypatch.setattr("fpad_bench.backbones.text.prompts_for", lambda name: [name.lower()])
    backbone = Colours(1 / 64, Framing(16, 16, 16), 16)
    monkeypatch.setattr("fpad_bench.search.detector.load_backbone", lambda *_: backbone)
    found = json.loads(cli(*words, "--text", "red")[1])
    assert found["examples"] == {"Blue": 0, "red": 0}
    for one, (start, end, label) in zip(found["segments"], TRUTH, strict=True):
        assert one["label"].lower() == label
        assert start - 0.5 <= one["start"] < one["end"] <= end + 0.5


@pytest.mark.parametrize("classes", [{}, {"text": " "}, {"text": "blue", "examples": "examples"}])
def test_the_classes_come_from_examples_or_from_names(classes, home):
    with pytest.raises(UserError, match="--text"):
        detect(home / "long.mp4", **classes)


def test_a_saved_model_replaces_no_other_file(options, tmp_path):
    with pytest.raises(UserError, match="is not a saved model"):
        run("fpad", out=tmp_path, save_model=options["backbone"], **options)


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("green/notes.txt", "no clips of green"),
        ("loose.mp4", "loose.mp4: lies in no class's folder"),
        ("red/2.mp4", "2.mp4: damaged"),
    ],
)
def test_faulty_examples_are_named(stray, message, home, tmp_path):
    path = shutil.copytree(home / "examples", tmp_path / "examples") / stray
    path.parent.mkdir(exist_ok=True)
    path.write_text("text")
    with pytest.raises(UserError, match=message):
        detect(home / "long.mp4", tmp_path / "examples", backbone="random-c3d,width=0.02")


def test_a_method_that_needs_no_training_is_given_by_name(home, options):
    search = {"examples": home / "examples/blue", "backbone": options["backbone"]}
    found = detect(home / "long.mp4", model="sliding-window", settings={"scales": [2]}, **search)
    assert {round(one.end - one.start) for one in found.segments} == {8}
    for model, message in (("fpad", "must be trained"), ("vml", "neither a saved model")):
        with pytest.raises(UserError, match=message):
            detect(home / "long.mp4", model=model, **search)
    with pytest.raises(UserError, match="Leave out --set"):
        detect(home / "long.mp4", model=options["backbone"], settings={"nms": 1}, **search)


def test_a_saved_model_of_ones_own_needs_its_class(cli, home, options, project):
    Path("mine.py").write_text(
        "from fpad_bench import Method\n"
        "class Own(Method):\n"
        "    inputs = ('video',)\n"
        "    def train(self, data): self.end = [3 + data.classes]\n"
        "    def state(self): return {'end': self.end}\n"
        "    def load_state(self, state): self.end = state['end']\n"
        "    def detect(self, task): return [(2, self.end[0], 0, 1)]\n"
    )
    run("mine:Own", save_model="own.safetensors", **options | {"backbone": None})
    words = ["detect", home / "long.mp4", "--examples", home / "examples/blue", "--json"]
    words += ["--model", "own.safetensors"]
    assert "--method" in cli(*words)[2]
    (segment,) = json.loads(cli(*words, "--method", "mine:Own")[1])["segments"]
    assert (segment["start"], segment["end"]) == (2, 5)
