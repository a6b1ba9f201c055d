import json
import os
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from fpad_bench.backbones.c3d import C3D, gpu_convolutions
from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.common.errors import UserError
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.fpad.method import FPAD
from fpad_bench.methods.method import Setup
from fpad_bench.methods.parts.batches import training_episodes
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.methods.parts.video_trunk import VideoTrunk
from fpad_bench.protocol.views import Clip
from fpad_bench.runs.job import prepare
from fpad_bench.runs.run import run
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.training import training_set
from tests import tiny_video
from tests.tiny import as_words


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return tiny_video.write(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def job(options):
    return prepare(RunSpec(model="fpad", settings=tiny_video.QUICK, **options))


@pytest.mark.parametrize("model", ["fpad", "matching-network", "cdc"])
def test_learned_methods_run_on_the_episodes_that_blind_gets(model, options, tmp_path):
    result, _ = run(model, out=tmp_path, settings=tiny_video.QUICK, **options)
    blind, _ = run("blind", out=tmp_path, **options)
    assert result.episodes.fingerprint == blind.episodes.fingerprint
    assert blind.features is None
    assert result.features.backbone == "random C3D, width 0.125, 8 fps, 0 layers frozen"


@pytest.mark.parametrize("loss", ["first_stage", "second_stage", "few_shot", "adaptation"])
def test_each_loss_reaches_every_layer_of_the_trunk(loss, job, options):
    method = FPAD(job.settings, Setup(backbone=options["backbone"]))
    batch = training_episodes(training_set(job), method.trunk.reader, job.settings)[0]
    method.losses(batch, job.settings.steps)[loss].backward()
    assert all(layer.weight.grad.any() for layer in method.trunk.c3d.convolutions.values())


# The operations that torch.use_deterministic_algorithms lists as having no such CUDA kernel.
UNREPEATABLE = re.compile(
    r"(max_pool3d|avg_pool3d|adaptive_|reflection_pad|upsample_(bi|tri)?(linear|cubic)|grid_sampl)"
    r".*backward|nll_loss2d|histc|bincount|^put|median|max_unpool|cumsum"
)
# test_on_a_gpu.py finds other waits, but does not see inside the backward pass.
WAITING = re.compile(r"nonzero|masked_select|unique")


@pytest.mark.parametrize("model", ["fpad", "fpad-plus", "matching-network", "cdc"])
def test_a_training_step_would_repeat_on_a_gpu_and_reads_no_value(model, options, monkeypatch):
    class Recorded(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            called.add(operation.__name__)
            return operation(*args, **kwargs or {})

    monkeypatch.setattr(C3D, "conv5b", lambda c3d, x: gpu_convolutions(c3d, x, torch.float32))
    job, called = prepare(RunSpec(model=model, settings=tiny_video.QUICK, **options)), set()
    method = job.method(job.settings, Setup(backbone=options["backbone"]))
    batch = training_episodes(training_set(job), method.trunk.reader, job.settings)[0]
    with Recorded():
        sum(method.losses(batch, job.settings.steps).values()).backward()
    assert "convolution_backward.default" in called
    assert [name for name in called if UNREPEATABLE.search(name) or WAITING.search(name)] == []


def test_frozen_layers_stay_as_they_are(job, options):
    method = FPAD(job.settings, Setup(backbone=options["backbone"] + ",frozen=2"))
    before = {name: value.copy() for name, value in method.state().items()}
    method.train(training_set(job))
    names = [f"trunk.c3d.convolutions.{name}.weight" for name in ("conv1", "conv2", "conv3a")]
    same = [np.array_equal(before[name], method.state()[name]) for name in names]
    assert same == [True, True, False]


def test_no_frame_of_a_novel_class_reaches_training(job):
    videos = training_set(job).videos
    assert len(videos) == 8
    for video in videos:
        frames = video.clip.frames_at(np.arange(-2, 20, 0.05), (4, 4))
        assert frames[..., 2].max() < 100 < frames[..., :2].max()


def test_a_runs_id_covers_every_byte_of_a_video(tmp_path):
    spec = RunSpec(model="fpad", **tiny_video.write(tmp_path))
    path = tmp_path / "colours/videos/training_0.mp4"
    whole, ids = path.read_bytes(), []
    for mark in (b"a", b"b", b"a"):
        padding = bytes(100_000) + mark + bytes(900_000)
        path.write_bytes(whole + (len(padding) + 8).to_bytes(4) + b"free" + padding)
        os.utime(path, (1e9, 1e9))
        ids.append(prepare(spec).model_id)
    assert ids[0] == ids[2] != ids[1]


@pytest.mark.parametrize(("seconds", "cells"), [(3, 8), (70, 5), (150, 96)])
def test_a_query_is_encoded_in_one_pass_as_if_whole(seconds, cells, options):
    frames = np.random.default_rng(0).integers(256, size=(seconds * 8 + 1, 16, 16, 3), dtype="u1")
    asked = []

    def reader(times, size):
        asked.extend(times)
        return frames[(times * 8).astype(int)]

    trunk, clip, length = (
        VideoTrunk(options["backbone"], SimpleNamespace(whitening=0)),
        Clip(seconds, None, reader),
        max(seconds, cells),
    )
    with torch.inference_mode():
        timeline = trunk.timeline(clip, cells)
        assert len(asked) == 8 * length
        whole = trunk.cells(trunk(trunk.read(clip, 0, length, length, None)[None]))[0]
        torch.testing.assert_close(timeline, whole[:seconds], rtol=1e-3, atol=1e-4)
        ours, usual = trunk.encoded_buffers(clip, cells), Trunk.encoded_buffers(trunk, clip, cells)
        assert [batch for batch, _ in ours] == [batch for batch, _ in usual]


@pytest.mark.parametrize(
    ("dataset", "frames", "options_added", "threshold"),
    [
        ("thumos14", 512, ",fps=25", 0.05),
        ("activitynet12", 768, ",fps=6,frozen=2", 0.3),
        ("activitynet13", 768, ",fps=6,frozen=2", 0.5),
    ],
)
def test_the_papers_recipes(dataset, frames, options_added, threshold):
    settings = settings_for(FPAD, dataset, {}, video=True)
    assert (8 * settings.buffer_cells, settings.proposal_threshold) == (frames, threshold)
    assert backbone_for(dataset, "c3d.pickle") == "c3d.pickle" + options_added
    assert ",fps=3" in backbone_for(dataset, "c3d.pickle, FPS = 3")


def test_the_command_line(cli, options, tmp_path):
    words = ["run", *as_words(options), "--out", tmp_path, "--json"]
    quick = [word for pair in tiny_video.QUICK.items() for word in ("--set", "{}={}".format(*pair))]
    status, out, _ = cli(*words, "--model", "fpad", *quick)
    assert (status, json.loads(out)["features"]["pretrained_on"]) == (0, [])
    status, _, err = cli(*words, "--model", "sliding-window")
    assert status == 2
    assert "Use `extract`" in err


def test_videos_of_another_length_than_annotated_are_refused(tmp_path):
    options = tiny_video.write(tmp_path)
    tiny_video.film(tmp_path / "colours/videos/test_1.mp4", [], duration=5)
    with pytest.raises(UserError, match=r"test_1.mp4 \(5.0 s, not 16.0 s\)"):
        prepare(RunSpec(model="fpad", **options))


def test_supports_from_ucf101(options, tmp_path):
    for label in tiny_video.COLOURS:
        for name in ("g01_c01", "g01_c02", "g02_c01"):
            tiny_video.film(tmp_path / f"v_{label.title()}_{name}.mp4", [(0, 1, label)], 1)
    own = options | {"supports": tmp_path, "shots": 2, "settings": tiny_video.QUICK}
    trimmed = prepare(RunSpec(model="fpad", **own))
    episodes, source = trimmed.workload.episodes, trimmed.workload.inputs.source
    for label, rows in zip(episodes.offered[0], episodes.supports[0], strict=True):
        assert len({episodes.clips[row].video for row in rows}) == 2
        for video, start, end in (episodes.clips[row] for row in rows):
            frames = source.whole(video).cut(start, end).frames_at(np.array([0, 1.0]), (4, 4))
            assert np.allclose(frames, tiny_video.COLOURS[episodes.classes[label]], atol=9)
    trunk = VideoTrunk(options["backbone"], trimmed.settings)
    batch = training_episodes(training_set(trimmed), trunk.reader, trimmed.settings)[0]
    assert batch.support_lengths.tolist() == [[1, 1], [1, 1]]
    assert batch.supports[..., 2].max() < 100

    result, _ = run("fpad", out=tmp_path, **own)
    blind, _ = run("blind", out=tmp_path, **own | {"settings": {}})
    usual = prepare(RunSpec(model="fpad", **own | {"supports": None}))
    assert result.episodes.supports == "ucf101"
    assert result.episodes.fingerprint == blind.episodes.fingerprint
    assert result.episodes.fingerprint != usual.workload.episodes.fingerprint
    assert trimmed.model_id != usual.model_id
