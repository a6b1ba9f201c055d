import itertools
from functools import partial

import pytest
import torch
import torch.nn.functional as F

from fpad_bench.backbones.c3d import C3D, gpu_convolutions
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.common.errors import UserError

MIDDLE = ["conv3a", "conv3b", "conv4a", "conv4b", "conv5a", "conv5b"]
LAYOUTS = {
    "davide": (["conv1", "conv2", *MIDDLE, "fc6", "fc7", "fc8"], True, (90.25, 97.66, 101.41)),
    "mmaction": (
        [*(f"{name}.conv" for name in ["conv1a", "conv2a", *MIDDLE]), "fc6", "fc7"],
        False,
        (104, 117, 128),
    ),
    "jfzhang": (
        [*(f"features.{n}" for n in (0, 3, 6, 8, 11, 13, 16, 18)), "classifier.0", "classifier.3"],
        True,
        (90, 98, 102),
    ),
}


def narrow_weights(layout):
    torch.manual_seed(0)
    channels = [3, 4, 8, 16, 16, 32, 32, 32, 32]
    shapes = [(out, into, 3, 3, 3) for into, out in itertools.pairwise(channels)]
    shapes += [(256, 512), (256, 256), (487, 256)]
    weights = {}
    for name, shape in zip(LAYOUTS[layout][0], shapes, strict=False):
        weights[f"{name}.weight"] = torch.nn.init.kaiming_normal_(torch.empty(shape))
        weights[f"{name}.bias"] = 10 * torch.randn(shape[0])
    return weights


def plain_fc6(layout, weights, clips):
    """C3D as it is published, layer by layer."""
    names, is_bgr, mean = LAYOUTS[layout]
    x = ((clips.flip(-1) if is_bgr else clips).float() - torch.tensor(mean)).permute(0, 4, 1, 2, 3)
    pools = {0: ((1, 2, 2), 0), 1: (2, 0), 3: (2, 0), 5: (2, 0), 7: (2, (0, 1, 1))}
    for depth, name in enumerate(names[:8]):
        x = F.conv3d(x, weights[f"{name}.weight"], weights[f"{name}.bias"], padding=1).relu()
        if depth in pools:
            x = F.max_pool3d(x, pools[depth][0], padding=pools[depth][1])
    return F.linear(x.flatten(1), weights[f"{names[8]}.weight"], weights[f"{names[8]}.bias"]).relu()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_public_layouts_give_the_published_networks_features(tmp_path, layout):
    weights, path = narrow_weights(layout), tmp_path / "c3d.pickle"
    content = {"state_dict": weights, "meta": {}} if layout == "mmaction" else weights
    torch.save(content, path, _use_new_zipfile_serialization=layout != "davide")
    clips = torch.randint(256, (1, 16, 112, 112, 3), dtype=torch.uint8)
    model = load_backbone(path)
    assert model.conv5b(clips).shape == (1, 32, 2, 7, 7)
    torch.testing.assert_close(
        model(clips), plain_fc6(layout, weights, clips), rtol=1e-3, atol=0.01
    )
    assert model.pretrained_on == ["sports1m", "ucf101"][: 1 + (layout == "jfzhang")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"conv4b.bias": None}, "missing keys conv4b.bias"),
        ({"rpn.weight": torch.ones(1)}, "unexpected keys rpn.weight"),
        ({"conv2.weight": torch.ones(8, 4, 1, 3, 3)}, "conv2.weight has shape"),
        ({"fc8.weight": torch.ones(101, 256)}, "101 classes"),
    ],
)
def test_other_weights_are_refused(tmp_path, change, message):
    weights = narrow_weights("davide") | change
    torch.save({key: one for key, one in weights.items() if one is not None}, tmp_path / "c3d.pth")
    with pytest.raises(UserError, match=message):
        load_backbone(tmp_path / "c3d.pth")


def test_pickled_code_is_not_run(tmp_path):
    class Folder:
        def __reduce__(self):
            return type(tmp_path).mkdir, (tmp_path / "made",)

    torch.save({"conv1.weight": Folder()}, tmp_path / "c3d.pth")
    with pytest.raises(UserError, match="never run"):
        load_backbone(tmp_path / "c3d.pth")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("suffix", [".pth", ".safetensors"])
def test_a_damaged_checkpoint_is_named(tmp_path, suffix):
    path = tmp_path / f"c3d{suffix}"
    torch.save(narrow_weights("davide"), path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UserError, match=f"c3d{suffix}: damaged"):
        load_backbone(path)


def test_random_weights_only_by_name():
    for name in ("c3d", "weights/c3d.pth"):
        with pytest.raises(UserError, match="neither a file nor a backbone"):
            load_backbone(name)
    model = load_backbone("random-c3d,width=0.05")
    assert (model.name, model.pretrained_on) == ("random C3D", [])
    assert model.digest() == load_backbone("random-c3d,width=0.05").digest()


@pytest.mark.parametrize("shape", [(2, 16, 32, 32), (1, 19, 21, 35)])
def test_the_arrangement_for_a_gpu_computes_the_same(shape):
    torch.manual_seed(0)
    model = C3D(1 / 16)
    for layer in model.convolutions.values():
        torch.nn.init.normal_(layer.bias)
    frames = torch.randint(256, (*shape, 3), dtype=torch.uint8)
    plain, arranged = model.conv5b(frames), gpu_convolutions(model, frames, torch.float32)
    with torch.inference_mode():
        inferred = gpu_convolutions(model, frames, torch.float32)
        rounded = gpu_convolutions(model, frames, torch.bfloat16)
    weights = list(model.convolutions.parameters())
    gradients = (torch.autograd.grad(one.square().sum(), weights) for one in (plain, arranged))
    for wanted, found in [(plain, arranged), (plain, inferred), *zip(*gradients, strict=True)]:
        assert found.shape == wanted.shape
        assert (found - wanted).norm() < 1e-4 * wanted.norm()
    assert (rounded - plain).norm() < 0.02 * plain.norm()


@pytest.mark.parametrize("training", [False, True])
def test_every_convolution_for_a_gpu_reads_its_channels_last(training, monkeypatch):
    strides = []

    def spy(real, x, *others, **options):
        strides.append(x.stride(1))
        return real(x, *others, **options)

    for name in ("conv2d", "conv3d", "max_pool2d"):
        monkeypatch.setattr(F, name, partial(spy, getattr(F, name)))
    frames = torch.zeros(2, 16, 32, 32, 3, dtype=torch.uint8)
    with torch.set_grad_enabled(training):
        gpu_convolutions(C3D(1 / 8), frames, torch.float32)
    assert strides == [1] * (12 if training else 8)


def test_only_long_work_is_compiled():
    with torch.device("meta"):
        model, frames = C3D(), torch.empty(1, 512, 112, 112, 3)
    for calls, in_training, in_inference in [(100, 0, 0), (10_000, 1, 0), (60_000, 1, 1)]:
        model.plan(calls)
        assert model._repays_compiling(frames) == in_training
        with torch.no_grad():
            assert model._repays_compiling(frames) == in_inference
    model.plan(60_000, (1, 576))
    assert not model._repays_compiling(frames)
