"""The CUDA path: on a real GPU where there is one, and else on a pretended one."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch._dynamo.exc import BackendCompilerFailed

from fpad_bench.backbones import c3d
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.methods.method import Setup
from fpad_bench.methods.parts.batches import training_episodes
from fpad_bench.runs import testing
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.training import training_set
from fpad_bench.search.detect import detect
from tests import tiny, tiny_video
from tests.pretend_gpu import pretend_gpu

IS_REAL = torch.cuda.is_available()
ONLY_PRETENDED = pytest.mark.skipif(IS_REAL, reason="needs the pretended GPU")
ON_VIDEO = ["fpad", "fpad-plus", "cdc", "matching-network"]
pytestmark = pytest.mark.filterwarnings(
    "ignore:'pin_memory' argument", "error:.*does not have a deterministic implementation"
)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    video = tiny_video.write(tmp_path_factory.mktemp("video")) | {"settings": tiny_video.QUICK}
    features = tiny.write(tmp_path_factory.mktemp("features")) | {"settings": {"steps": 2}}
    return {"video": video, "features": features | {"episodes": 2}}


@pytest.fixture
def gpu():
    with nullcontext() if IS_REAL else pretend_gpu() as pretended:
        yield pretended


@pytest.mark.parametrize(
    ("kind", "model"),
    [*(("video", one) for one in ON_VIDEO), *(("features", one) for one in [*ON_VIDEO, "dense"])],
)
def test_a_run_repeats_and_leaves_torch_as_it_was(kind, model, options, gpu):
    def torch_state():
        generators = [torch.get_rng_state(), torch.cuda.get_rng_state("cuda:0")]
        flags = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
        return flags, [one.tolist() for one in generators]

    job, before, outcomes = prepare(RunSpec(model=model, **options[kind])), torch_state(), []
    setup = Setup("cuda", tiny.WIDTH, options[kind].get("backbone"))
    for _ in range(2 if IS_REAL else 1):
        method = job.method(job.settings, setup)
        method.train(training_set(job))
        tester = testing.Tester(method, job.workload.episodes, job.workload.inputs.source)
        outcomes.append([method.state(), tester.predict()])
    assert method.trunk.device.type == "cuda"
    assert len(outcomes[0][1].score)
    np.testing.assert_equal(outcomes[0], outcomes[-1])
    assert torch_state() == before


def test_detect_finds_what_it_finds_on_the_cpu(options, gpu, tmp_path):
    video = tiny_video.film(tmp_path / "long.mp4", [(6, 10, "blue")])
    examples = tiny_video.film(tmp_path / "blue" / "1.mp4", [(0, 4, "blue")], 4).parent
    best = []
    for device in ("cpu", "cuda"):
        found = detect(video, examples, backbone=options["video"]["backbone"], device=device)
        one = max(found.segments, key=lambda segment: segment.score)
        best.append((one.start, one.end))
    assert best[1] == pytest.approx(best[0], abs=1)


@ONLY_PRETENDED
@pytest.mark.parametrize("model", ON_VIDEO)
def test_a_training_step_waits_for_the_device_only_at_nms(model, options, gpu):
    job = prepare(RunSpec(model=model, **options["video"]))
    method = job.method(job.settings, Setup("cuda", backbone=options["video"]["backbone"]))
    batch = training_episodes(training_set(job), method.trunk.reader, job.settings)[0]
    gpu.waits.clear()
    method.losses(batch.to(method.device), job.settings.steps)
    assert gpu.waits == ({"download": 1, "upload": 1} if model.startswith("fpad") else {})


@ONLY_PRETENDED
def test_the_pretended_gpu_refuses_what_a_real_one_does(gpu):
    there = torch.ones(2, device="cuda") * torch.tensor(2)
    assert there.cpu().numpy().tolist() == [2, 2]
    with pytest.raises(TypeError):
        there.numpy()
    with pytest.raises(RuntimeError):
        there + torch.ones(2)


def test_c3d_goes_on_without_a_compiler(options, gpu, monkeypatch, capsys):
    def no_compiler(*_):
        raise BackendCompilerFailed(print, RuntimeError("no compiler"), None)

    model = load_backbone(options["video"]["backbone"], "cuda")
    frames = torch.randint(256, (1, 16, 16, 16, 3), dtype=torch.uint8)
    wanted = model.conv5b(frames)
    monkeypatch.setattr(c3d, "compiled_convolutions", lambda: no_compiler)
    model.plan(10**12)
    assert all(torch.allclose(model.conv5b(frames), wanted) for _ in range(2))
    assert capsys.readouterr().err.count("without torch.compile") == 1
