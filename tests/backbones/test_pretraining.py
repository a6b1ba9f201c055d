import numpy as np
import pytest
import torch
import torch.nn.functional as F

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.pretraining import pretrain_c3d
from fpad_bench.common.errors import UserError
from fpad_bench.data.toy.drawing import Act, draw


def test_the_checkpoint_tells_its_classes_apart_and_lists_them(tmp_path):
    classes = ["Blinking", "ascent"]
    pretrain_c3d(classes, tmp_path / "c3d.safetensors", steps=40)
    model = load_backbone(tmp_path / "c3d.safetensors")
    assert [one.classes for one in model.pretrained_on] == [tuple(classes)]
    random = np.random.default_rng(0)
    clips = np.stack([draw([Act(0, 16, name)], 16, random) for name in classes * 10])
    features = F.normalize(model(torch.from_numpy(clips[:, :, ::2, ::2])))
    nearest = (features @ features.T).fill_diagonal_(-1).argmax(1)
    assert (nearest % 2 == torch.arange(20) % 2).float().mean() >= 0.9


def test_an_unknown_motion_is_named(tmp_path):
    with pytest.raises(UserError, match="No toy motion is called Juggling"):
        pretrain_c3d(["Juggling"], tmp_path / "c3d.safetensors")
