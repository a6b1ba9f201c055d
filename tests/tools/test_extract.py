import json

import numpy as np
import pytest
import torch

from fpad_bench.backbones.c3d import C3D
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.checkpoints import save_c3d
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.features.store import open_features
from fpad_bench.data.video.frames import Framing, read_frames
from fpad_bench.data.video.writing import write_video
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary

FRAMES = {"long": 1000, "uneven": 29, "short": 5}


@pytest.fixture
def command(tmp_path):
    folder, random = tmp_path / "own", np.random.default_rng(0)
    rows = ["video,start,end,label,subset,duration", "absent,0,0.5,a,training,9"]
    for name, count in FRAMES.items():
        frames = random.integers(256, size=(count, 16, 16, 3), dtype=np.uint8)
        write_video(folder / "videos" / "inner" / f"{name}.mp4", frames, 8)
        rows.append(f"{name},0,0.5,a,test,{count / 8}")
    (folder / "annotations").mkdir()
    (folder / "annotations" / "truth.csv").write_text("\n".join(rows))
    model = C3D(1 / 16, Framing(16, 16, 16), 8)
    model.pretrained_on = ["sports1m", Vocabulary("own", ("diving", "rolling"))]
    path = tmp_path / "tiny.safetensors"
    save_c3d(model, path)
    return "extract", "--dataset", "own", "--data", tmp_path, "--json", "--backbone", path


def test_rows_lie_where_the_card_says(cli, command, tmp_path):
    status, out, _ = cli(*command)
    assert (status, json.loads(out)["written"], json.loads(out)["missing"]) == (0, 3, 1)
    features = open_features(load_dataset("own", tmp_path))
    features.check(FRAMES)
    assert [len(features.load(name)) for name in FRAMES] == [124, 3, 1]
    model, (stride, window) = load_backbone(command[-1]), features.grid("long")
    for row in (0, 97, 98, 123):
        times = np.arange(row * stride, row * stride + window, 1 / 8)
        frames = read_frames(tmp_path / "own/videos/inner/long.mp4", times, model.framing)
        alone = model(torch.from_numpy(frames)[None]).detach().numpy()[0]
        np.testing.assert_allclose(features.load("long")[row], alone, atol=1e-4)
    built_in, own = features.card.pretrained_on
    assert built_in == "sports1m"
    assert load_vocabulary(features.folder / own).classes == ("diving", "rolling")


def test_a_damaged_video_is_named_and_the_rest_is_not_done_twice(cli, command, tmp_path):
    path = tmp_path / "own/videos/inner/long.mp4"
    whole = path.read_bytes()
    path.write_bytes(whole[:1000])
    status, out, err = cli(*command)
    assert (status, json.loads(out)["written"]) == (2, 2)
    assert "long.mp4: damaged" in err
    path.write_bytes(whole)
    status, out, _ = cli(*command)
    assert (status, json.loads(out)["written"], json.loads(out)["kept"]) == (0, 1, 2)


def test_other_weights_never_join_a_folder(cli, command):
    cli(*command)
    save_c3d(C3D(1 / 16, Framing(16, 16, 16), 8), command[-1])
    status, _, err = cli(*command)
    assert status == 2
    assert "Give another folder" in err
