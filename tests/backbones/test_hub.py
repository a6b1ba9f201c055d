import pytest
import torch

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.common.errors import UserError

transformers = pytest.importorskip("transformers")
TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


def tiny_xclip():
    vision = {"image_size": 32, "patch_size": 16, "mit_hidden_size": 8, "intermediate_size": 8}
    config = transformers.XCLIPConfig(
        text_config=TINY | {"vocab_size": 10, "intermediate_size": 8},
        vision_config=TINY | vision | {"mit_num_attention_heads": 2, "mit_intermediate_size": 8},
        projection_dim=8,
        prompt_num_attention_heads=2,
    )
    return transformers.XCLIPModel(config)


def tiny_dinov2():
    return transformers.Dinov2Model(transformers.Dinov2Config(**TINY, patch_size=56))


@pytest.mark.parametrize("make", [tiny_xclip, tiny_dinov2])
def test_a_saved_model_embeds_each_clip_by_itself(tmp_path, make):
    make().save_pretrained(tmp_path)
    model = load_backbone(tmp_path)
    side = model.framing.side
    clips = torch.randint(256, (3, model.window, side, side, 3), dtype=torch.uint8)
    features = model(clips)
    assert features.shape == (3, 8)
    torch.testing.assert_close(model(clips[1:2])[0], features[1], rtol=1e-3, atol=1e-4)
    assert model.pretrained_on == ["web"]


def test_another_kind_of_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="Use an X-CLIP or a DINOv2"):
        load_backbone(tmp_path)
