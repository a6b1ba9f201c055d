"""What every learned method shares: the log, checkpoints, devices and the feeding of frames."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import Framing
from fpad_bench.methods.method import Method, Setup
from fpad_bench.methods.parts import checkpoint, video_trunk
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.training_log import TrainingLog
from fpad_bench.methods.parts.video_reader import VideoReader, storing_supports
from fpad_bench.protocol.sources import video as video_source
from fpad_bench.protocol.views import Clip, TrainingSet, TrainingVideo
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.training import training_set
from tests import tiny_video


class Small(LearnedMethod):
    """Its second loss starts late, and draws random numbers."""

    stop_at = None

    def build(self, trunk):
        return nn.Linear(trunk.pooled_width, 1)

    def losses(self, batch, step):
        if step == self.stop_at:
            raise KeyboardInterrupt
        terms = {"query": self.heads(self.trunk.cells(self.trunk(batch.buffers))).square().mean()}
        if step >= 2:
            scores = self.heads(self.example_cells(batch.supports))
            terms["support"] = (scores - torch.rand_like(scores)).square().mean()
        return terms

    def read_query(self, clip):
        return self.trunk.timeline(clip, self.settings.buffer_cells)

    def read_support(self, clip):
        return self.support_cells(clip)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return tiny_video.write(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def job(options):
    settings = tiny_video.QUICK | {"steps": 10, "schedule": "cosine", "learning_rate": 1e-4}
    return prepare(RunSpec(model="cdc", settings=settings, **options))


@pytest.fixture
def train(job, options, tmp_path):
    def trained(name, stop_at=None):
        files = {kind: tmp_path / f"{name}.{kind}" for kind in ("checkpoint", "log")}
        method = Small(job.settings, Setup(backbone=options["backbone"], **files))
        method.stop_at = stop_at
        method.train(training_set(job))
        return method.state(), files["log"].read_text()

    return trained


def test_the_log_holds_each_loss_and_the_learning_rate(train, tmp_path):
    train("run")
    log = pd.read_csv(tmp_path / "run.log")
    assert list(log) == ["step", "learning_rate", "loss", "query", "support"]
    assert list(log.step) == list(range(1, 11))
    assert list(log.support.isna()) == [True] * 2 + [False] * 8
    np.testing.assert_allclose(log.loss, log["query"] + log.support.fillna(0), rtol=1e-3)
    cosine = 1e-4 * np.cos((log.step - 0.5) / 10 * np.pi / 2) ** 2
    np.testing.assert_allclose(log.learning_rate, cosine, rtol=1e-3)
    assert [path.name for path in tmp_path.iterdir()] == ["run.log"]


def test_a_long_training_logs_means(tmp_path):
    log = TrainingLog(Method(None, Setup(log=tmp_path / "log.csv")).log, 2002)
    for step in range(2002):
        log.add(step, 0.5, {"only": torch.tensor(float(step))})
    log.flush()
    rows = pd.read_csv(tmp_path / "log.csv")[["step", "only"]].to_numpy().tolist()
    assert [rows[0], *rows[-2:]] == [[3, 1], [2001, 1999], [2002, 2001]]


def test_a_loss_that_is_not_finite_is_named():
    log = TrainingLog(Method(None, Setup()).log, 9)
    log.add(0, 0.5, {"fine": torch.tensor(1.0)})
    with pytest.raises(UserError, match=r"turned nan at step 2 \(odd\)"):
        log.add(1, 0.5, {"fine": torch.tensor(1.0), "odd": torch.tensor(np.nan)})


@pytest.mark.parametrize("damage", [None, "cut off", "one byte", "other network"])
def test_a_stopped_training_ends_as_an_unbroken_one(damage, train, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "SAVE_EVERY_SECONDS", 0)
        train("stopped", stop_at=3)
    path = tmp_path / "stopped.checkpoint"
    content, state = bytearray(path.read_bytes()), torch.load(path)
    if damage == "other network":
        del state["network"]["heads.bias"]
        torch.save(state, path)
    elif damage:
        content[len(content) // 2] ^= 0x40
        path.write_bytes(content[:999] if damage == "cut off" else content)
    np.testing.assert_equal(train("stopped"), train("unbroken"))
    assert ("starts again" if damage else "Resuming after step 3") in capsys.readouterr().err
    assert not path.exists()


def test_a_full_disk_costs_the_checkpoint_and_the_log_but_not_the_training(
    train, tmp_path, monkeypatch, capsys
):
    resource = pytest.importorskip("resource")
    weights, _ = train("full")
    monkeypatch.setattr(checkpoint, "SAVE_EVERY_SECONDS", 0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        again, log = train("full")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    np.testing.assert_equal(again, weights)
    notes = capsys.readouterr().err
    assert "cannot be resumed from step 10" in notes and notes.count("its log ends here") == 1
    assert 1 < len(log.splitlines()) < 11
    assert [path.name for path in tmp_path.iterdir()] == ["full.log"]


def test_training_is_the_same_with_any_number_of_decoders(train, monkeypatch):
    alone = train("alone")
    monkeypatch.setenv("FPAD_BENCH_DECODERS", "3")
    np.testing.assert_equal(train("three"), alone)


def test_a_support_is_decoded_once_and_stays_the_same(train, monkeypatch):
    reads, decode = [], video_source.read_frames

    def counted(path, times, framing):
        if len(times) == 16:
            reads.append((path, round(times[0], 6)))
        return decode(path, times, framing)

    monkeypatch.setattr(video_source, "read_frames", counted)
    stored = train("stored")
    assert len(reads) == len(set(reads)) <= 8
    reads.clear()
    monkeypatch.setattr("fpad_bench.methods.parts.video_reader._DISK_LEFT_FREE", np.inf)
    np.testing.assert_equal(train("decoded"), stored)
    assert len(reads) == 10 * 2


def test_stored_supports_are_told_apart(tmp_path):
    def frames(times, size):
        return np.broadcast_to(
            (10 * times).astype("u1")[:, None, None, None], (16, *size, 3)
        ).copy()

    clip, segments = Clip(20, None, frames), np.array([[1, 3.3], [1, 9], [12, 20]])
    data = TrainingSet([TrainingVideo(clip, segments, np.zeros(3, int))], 1, 1, 0)
    data = data._replace(examples=[[clip.cut(2, 4), clip.cut(5, 7)]])

    def supports(data):
        clips = [data.videos[0].clip.cut(*segment) for segment in segments] + data.examples[0]
        return [VideoReader(Framing(4, 4, 2), 1).read_example(one, None) for one in clips]

    with storing_supports(data, tmp_path / "store") as stored:
        for _ in range(2):
            torch.testing.assert_close(supports(stored), supports(data))
        assert len(list((tmp_path / "store").iterdir())) == 5


@pytest.mark.parametrize("decoders", ["0", "2"])
def test_reading_ahead_changes_no_encoding(decoders, job, options, monkeypatch):
    monkeypatch.setattr(video_trunk, "piece_frames", lambda shape: 40)
    method = Small(job.settings, Setup(backbone=options["backbone"]))
    clips = [video.clip for video in training_set(job).videos]
    clips.insert(1, job.workload.inputs.source.whole("test_0"))
    alone = [*map(method.encode_query, clips), *map(method.encode_support, clips)]
    monkeypatch.setenv("FPAD_BENCH_DECODERS", decoders)
    feeds, feed = [], video_trunk.feed
    monkeypatch.setattr(video_trunk, "feed", lambda *given: feeds.append(1) or feed(*given))
    ahead = [*method.encode_queries(clips), *method.encode_supports(clips)]
    torch.testing.assert_close(ahead, alone, rtol=0, atol=0)
    assert len(feeds) == 2
    unread = method.trunk.queries_ahead(clips, job.settings.buffer_cells)
    next(unread), next(unread)
    assert torch.equal(method.encode_query(next(unread)), alone[2])


def test_auto_keeps_features_and_a_small_c3d_on_the_cpu(job, options, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for setup in (Setup("auto", 8), Setup("auto", backbone=options["backbone"])):
        assert Small(job.settings, setup).device.type == "cpu"
