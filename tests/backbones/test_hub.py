import json
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from PIL import Image

from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.hub_lineages import hub_lineage
from fpad_bench.backbones.prompts import prompts_for
from fpad_bench.backbones.text import class_vectors
from fpad_bench.backbones.whole_clips import whole_features
from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import read_frames
from fpad_bench.data.video.writing import write_video
from fpad_bench.extraction.extract import extract

hf = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")
TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VISION = TINY | {"image_size": 32, "patch_size": 16}
TEXT = TINY | {"vocab_size": 10, "bos_token_id": 0, "eos_token_id": 1}
CROP = {"size": {"shortest_edge": 36}, "crop_size": 32, "image_mean": [0.2, 0.5, 0.7]}
SQUASH = {"size": {"height": 32, "width": 32}}


def tiny_xclip():
    mit = {"mit_hidden_size": 8, "mit_num_attention_heads": 2, "mit_intermediate_size": 8}
    config = hf.XCLIPConfig(
        text_config=TEXT, vision_config=VISION | mit, projection_dim=8, prompt_num_attention_heads=2
    )
    return hf.XCLIPModel(config)


def tiny_clip():
    return hf.CLIPModel(hf.CLIPConfig(text_config=TEXT, vision_config=VISION, projection_dim=8))


def tiny_dinov2():
    return hf.Dinov2Model(hf.Dinov2Config(**TINY, patch_size=16))


def tiny_resnet():
    config = hf.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1], layer_type="basic")
    return hf.ResNetForImageClassification(config)


def classifier_input(model, pixels):
    model.classifier = torch.nn.Flatten()
    return model(pixel_values=pixels).logits


def joint_space(name):
    def embed(model, pixels):
        return model(pixel_values=pixels, input_ids=torch.tensor([[0, 5, 1]]))[name]

    return embed


# How to make each model and its processor, and how transformers itself embeds with them.
MODELS = {
    "xclip": (tiny_xclip, "VideoMAE", CROP, joint_space("video_embeds")),
    "clip": (tiny_clip, "CLIP", CROP, joint_space("image_embeds")),
    "siglip": (
        lambda: hf.SiglipModel(hf.SiglipConfig(text_config=TEXT, vision_config=VISION)),
        "Siglip",
        SQUASH,
        joint_space("image_embeds"),
    ),
    "vit": (
        lambda: hf.ViTForImageClassification(hf.ViTConfig(**VISION)),
        "ViT",
        SQUASH | {"do_normalize": False},
        classifier_input,
    ),
    "resnet": (tiny_resnet, "ConvNext", {"size": {"shortest_edge": 32}}, classifier_input),
    "convnext": (
        lambda: hf.ConvNextForImageClassification(
            hf.ConvNextConfig(num_stages=1, hidden_sizes=[8], depths=[1])
        ),
        "ConvNext",
        {"size": {"shortest_edge": 384}},
        classifier_input,
    ),
    "dinov2": (tiny_dinov2, "Bit", CROP, lambda model, pixels: model(pixels).pooler_output),
    "videomae": (
        lambda: hf.VideoMAEForVideoClassification(hf.VideoMAEConfig(**VISION, num_frames=4)),
        "VideoMAE",
        CROP,
        classifier_input,
    ),
    "pretrained videomae": (
        lambda: hf.VideoMAEModel(hf.VideoMAEConfig(**VISION, num_frames=4)),
        "VideoMAE",
        CROP,
        lambda model, pixels: model(pixels).last_hidden_state.mean(1),
    ),
    "timesformer": (
        lambda: hf.TimesformerForVideoClassification(hf.TimesformerConfig(**VISION, num_frames=4)),
        "VideoMAE",
        CROP,
        classifier_input,
    ),
}


@pytest.fixture
def root(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(32, 46, 70, 3), dtype=np.uint8)
    write_video(tmp_path / "own/videos/one.mp4", frames, 8)
    (tmp_path / "own/annotations").mkdir()
    rows = "video,start,end,label,subset\none,0,1,a,test\nother,0,1,a,training"
    (tmp_path / "own/annotations/truth.csv").write_text(rows)
    return tmp_path


def saved(kind, folder):
    make, family, options, _ = MODELS[kind]
    torch.manual_seed(0)
    model, processor = make().eval(), getattr(hf, f"{family}ImageProcessorPil")(**options)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


@pytest.mark.parametrize("kind", MODELS)
def test_features_are_those_of_the_model_with_its_own_processor(kind, root):
    model, processor = saved(kind, root / "model")
    result = extract("own", root / "model", data=root, device="cpu")
    card, row = result.card, np.load(f"{result.folder}/one.npy")[1]
    with av.open(root / "own/videos/one.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    ticks = card.stride_frames + np.arange(card.window_frames) + 0.5
    shown = [frames[int(tick / card.fps * 8)] for tick in ticks]
    pixels = processor(shown, return_tensors="pt").pixel_values
    wanted = MODELS[kind][3](model, pixels)[0].detach().numpy()
    unit = [one / np.linalg.norm(one) for one in (row, wanted)]
    np.testing.assert_allclose(*unit, atol=1e-4)


@pytest.mark.parametrize("kind", ["xclip", "clip", "siglip"])
def test_a_feature_folder_says_how_text_maps_into_it(kind, root, monkeypatch):
    model, _ = saved(kind, root / "model")
    monkeypatch.chdir(root)
    space = extract("own", "model", data=root).card.text
    monkeypatch.chdir(root / "own")
    monkeypatch.setattr("fpad_bench.backbones.text.prompts_for", lambda name: [name])
    assert space.pretrained_on == ["web"]
    with pytest.raises(UserError, match=r"tokenizer|no model to be had"):
        class_vectors(space, None, ["high jump"])

    words = {word: at for at, word in enumerate(["<s>", "</s>", "?", "high", "jump", "pad"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 1)]
    )
    hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="pad").save_pretrained(
        root / "model"
    )
    padding = [5] * 60 if kind == "siglip" else []
    wanted = model.get_text_features(torch.tensor([[0, 3, 4, 1, *padding]])).pooler_output[0]
    found = class_vectors(space, None, ["jump", "high jump"])[1]
    np.testing.assert_allclose(found, (wanted / wanted.norm()).detach(), atol=1e-5)


def test_a_folder_of_the_first_release_keeps_its_scaling_and_gains_text(root):
    saved("xclip", root / "model")
    folder = Path(extract("own", root / "model", data=root).folder)
    card, rows = json.loads((folder / "features.json").read_text()), np.load(folder / "one.npy")
    del card["details"]["resample"], card["text"]
    (folder / "features.json").write_text(json.dumps(card))
    (folder / "one.npy").unlink()
    again = extract("own", root / "model", data=root).card
    assert (again.details, again.text.encoder) == (card["details"], str(root / "model"))
    assert not np.array_equal(np.load(folder / "one.npy"), rows)


@pytest.mark.parametrize(("make", "framing"), [(tiny_xclip, 32), (tiny_dinov2, 256)])
def test_two_types_need_no_processor(tmp_path, make, framing):
    make().save_pretrained(tmp_path)
    model = load_backbone(tmp_path)
    assert (model.framing.height, model.pretrained_on) == (framing, ["web"])
    assert model.mean.tolist() == pytest.approx([123.675, 116.28, 103.53])


def test_a_video_processor_serves_too(tmp_path):
    saved("videomae", tmp_path)
    (tmp_path / "preprocessor_config.json").rename(tmp_path / "video_preprocessor_config.json")
    assert load_backbone(tmp_path).framing == (36, 0, 32)


def test_unknown_preprocessing_and_other_types_are_refused(tmp_path):
    tiny_resnet().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="preprocessing is unknown"):
        load_backbone(tmp_path)
    hf.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="a bert model"):
        load_backbone(tmp_path)


def test_the_lineage_comes_from_the_user_where_none_is_known(cli, root):
    saved("resnet", root / "model")
    (root / "mine.txt").write_text("raking\ndigging\n")

    def lineage(*declared):
        words = ["extract", "--dataset", "own", "--data", root, "--backbone", root / "model"]
        status, _, err = cli(*words, *(["--pretrained-on", *declared] if declared else []))
        card = json.loads((root / "own/features/model/features.json").read_text())
        return err if status else card["pretrained_on"]

    assert lineage() == ["unknown"]
    both = ["imagenet1k", "pretraining_classes.txt"]
    assert lineage("ImageNet-1k", root / "mine.txt") == both
    assert lineage() == both
    assert (root / "own/features/model" / both[1]).read_text() == "digging\nraking\n"
    assert "neither a file nor a built-in vocabulary" in lineage("kinetcs")
    assert lineage("none") == []


def test_the_user_cannot_take_away_what_is_known(root):
    saved("clip", root / "clip-ucf101")
    result = extract("own", root / "clip-ucf101", data=root, pretrained_on="k400")
    assert result.card.pretrained_on == ["web", "ucf101", "kinetics400"]


def test_all_18_names_of_xclip_have_their_data_sets():
    sizes = ("base-patch32", "base-patch16", "large-patch14")
    seen = {f"{size}{end}": ["kinetics400"] for size in sizes for end in ("", "-16-frames")}
    seen["base-patch16-zero-shot"] = ["kinetics400"]
    for name in ("base-patch16-kinetics-600", "large-patch14-kinetics-600"):
        seen[name] = ["kinetics600"]
    seen["base-patch16-kinetics-600-16-frames"] = ["kinetics600"]
    for shots in (2, 4, 8, 16):
        seen[f"base-patch16-hmdb-{shots}-shot"] = ["kinetics400", "hmdb51"]
        seen[f"base-patch16-ucf-{shots}-shot"] = ["kinetics400", "ucf101"]
    assert len(seen) == 18
    for name, data_sets in seen.items():
        assert hub_lineage(f"microsoft/xclip-{name}", "xclip") == ["web", *data_sets]


@pytest.mark.parametrize(
    ("name", "kind", "lineage"),
    [
        ("Microsoft/ResNet-50", "resnet", ["imagenet1k"]),
        ("someone/resnet-50", "resnet", ["unknown"]),
        ("MCG-NJU/videomae-base-finetuned-ssv2", "videomae", ["something_something_v2"]),
        ("someone/videomae-base-finetuned-ucf101-subset", "videomae", ["unknown", "ucf101"]),
        ("google/vit-base-patch16-224", "vit", ["imagenet21k", "imagenet1k"]),
    ],
)
def test_only_a_publishers_exact_name_makes_a_lineage_known(name, kind, lineage):
    assert hub_lineage(name, kind) == lineage


def test_one_pass_of_xclip_over_a_picture_equals_a_clip_that_does_not_move(root):
    saved("xclip", root / "model")
    model = load_backbone(root / "model")
    for weight in model.parameters():  # As they start, the messages between frames are nearly 0.
        torch.nn.init.normal_(weight, std=0.5)
    pictures = torch.randint(256, (3, 1, 32, 32, 3), dtype=torch.uint8)
    once = model.embed_stills(pictures)
    torch.testing.assert_close(once, model(pictures.repeat(1, 8, 1, 1, 1)), atol=1e-4, rtol=1e-4)


def test_an_image_model_gives_a_clip_the_mean_of_four_frames(root):
    saved("clip", root / "model")
    model, clip = load_backbone(root / "model"), root / "own/videos/one.mp4"
    frames = read_frames(clip, [0.5, 1.5, 2.5, 3.5], model.framing, model.resample)
    wanted = model(torch.from_numpy(frames)[:, None]).mean(0).detach().numpy()
    for found in whole_features(model, [clip] * 3, are_pictures=False):
        assert np.linalg.norm(found - wanted) < 0.03 * np.linalg.norm(wanted)


def test_the_real_siglip_extracts_features_that_its_text_names(real_data, root):
    """Downloads the model, of 0.8 GB."""
    name, classes = "google/siglip-base-patch16-224", ["Billiards", "PlayingGuitar", "HorseRiding"]
    stills = [min((real_data / "ucf101_stills" / one).iterdir()) for one in classes]
    write_video(root / "own/videos/one.mp4", np.stack([Image.open(one) for one in stills]), 2)
    result = extract("own", "siglip", data=root, device="cpu")
    assert (result.card.pretrained_on, result.card.text.encoder) == (["web"], name)
    rows, texts = (
        np.load(f"{result.folder}/one.npy"),
        class_vectors(result.card.text, None, classes),
    )
    cosines = rows @ texts.T / np.linalg.norm(rows, axis=1, keepdims=True)
    assert cosines.argmax(0).tolist() == cosines.argmax(1).tolist() == [0, 1, 2]

    with av.open(root / "own/videos/one.mp4") as video:
        frame = next(video.decode()).to_image()
    processor = hf.AutoProcessor.from_pretrained(name, backend="pil")
    inputs = processor(frame, prompts_for(classes[0]), padding="max_length", return_tensors="pt")
    with torch.inference_mode():
        wanted = hf.AutoModel.from_pretrained(name)(**inputs)
    np.testing.assert_allclose(rows[0] / np.linalg.norm(rows[0]), wanted.image_embeds[0], atol=1e-4)
    np.testing.assert_allclose(texts[0], wanted.text_embeds.mean(0), atol=1e-4)
