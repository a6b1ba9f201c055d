import json
import os
import shutil
import time

import av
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

FRAMES = {"long": 1100, "uneven": 29, "short": 5}
NEEDS_A_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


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
    torch.manual_seed(0)
    model = C3D(1 / 16, Framing(16, 16, 16), 8)
    model.pretrained_on = ["sports1m", Vocabulary("own", ("diving", "rolling"))]
    path = tmp_path / "tiny.safetensors"
    save_c3d(model, path)
    return "extract", "--dataset", "own", "--data", tmp_path, "--json", "--backbone", path


@pytest.mark.parametrize(
    ("device", "tolerance"), [("cpu", 1e-5), pytest.param("cuda", 0.03, marks=NEEDS_A_GPU)]
)
def test_rows_lie_where_the_card_says(device, tolerance, cli, command, tmp_path):
    """The reference is float32 on the CPU. Rounding grows with a row's length, not each value's."""
    status, out, _ = cli(*command, "--device", device)
    assert (status, json.loads(out)["written"], json.loads(out)["missing"]) == (0, 3, 1)
    features = open_features(load_dataset("own", tmp_path))
    features.check(FRAMES)
    assert [len(features.load(name)) for name in FRAMES] == [137, 3, 1]
    model, (stride, window) = load_backbone(command[-1]), features.grid("long")
    # Rows 97 and 98 lie in different batches, and row 127 in two pieces.
    for name, row in [*(("long", row) for row in (0, 97, 98, 127, 136)), ("uneven", 2)]:
        times = np.arange(row * stride, row * stride + window, 1 / 8)
        frames = read_frames(tmp_path / f"own/videos/inner/{name}.mp4", times, model.framing)
        alone = model(torch.from_numpy(frames)[None]).detach().numpy()[0]
        errors = np.linalg.norm(features.load(name) - alone, axis=1) / np.linalg.norm(alone)
        assert errors.argmin() == row
        assert errors[row] < tolerance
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


def test_a_broken_link_costs_only_that_video(cli, command, tmp_path):
    (tmp_path / "own/videos/absent.mp4").symlink_to(tmp_path / "nowhere.mp4")
    status, out, err = cli(*command)
    assert (status, json.loads(out)["written"], "absent.mp4: No such file" in err) == (2, 3, True)


def test_other_weights_never_join_a_folder(cli, command):
    cli(*command)
    save_c3d(C3D(1 / 16, Framing(16, 16, 16), 8), command[-1])
    status, _, err = cli(*command)
    assert status == 2
    assert "Give another folder" in err


def contents(folder):
    return {path.stem: path.read_bytes() for path in folder.glob("*.npy")}


def test_features_depend_on_neither_the_decoders_nor_the_other_videos(
    cli, command, tmp_path, monkeypatch
):
    cli(*command, "--out", tmp_path / "alone")
    monkeypatch.setenv("FPAD_BENCH_DECODERS", "3")
    cli(*command, "--out", tmp_path / "three")
    assert len(contents(tmp_path / "three")) == 3
    assert contents(tmp_path / "three") == contents(tmp_path / "alone")
    (tmp_path / "three" / "uneven.npy").unlink()
    cli(*command, "--out", tmp_path / "three")
    assert contents(tmp_path / "three") == contents(tmp_path / "alone")


def test_damage_in_a_later_piece_costs_only_that_video(cli, command, tmp_path, monkeypatch):
    monkeypatch.setenv("FPAD_BENCH_DECODERS", "2")
    cli(*command, "--out", tmp_path / "whole")
    path = tmp_path / "own/videos/inner/long.mp4"
    with av.open(path) as container:
        place = container.streams.video[0].index_entries[1060].pos
    with path.open("r+b") as file:
        file.seek(place)
        file.write(b"\xff" * 99)
    whole = contents(tmp_path / "whole")
    for folder in (tmp_path / "fresh", tmp_path / "whole"):
        status, _, err = cli(*command, "--out", folder)
        assert (status, "long.mp4: damaged" in err, "Traceback" in err) == (2, True, False)
        assert contents(folder) == {name: whole[name] for name in ("uneven", "short")}


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("how", ["cp -p", "another folder"])
def test_a_replaced_video_is_extracted_again(how, is_recorded, cli, command, tmp_path):
    """Release 0.1 recorded no hashes. A swapped folder changes none of a file's times."""
    videos, features = tmp_path / "own/videos/inner", tmp_path / "own/features/tiny"
    other = shutil.copytree(videos, tmp_path / "other")
    frames = np.random.default_rng(1).integers(256, size=(29, 16, 16, 3), dtype=np.uint8)
    write_video(videos / "uneven.mp4", frames, 8)
    # The row that is computed again to check old features does not see the last frames.
    frames[26 if how == "cp -p" else 0 :] //= 2
    write_video(other / "uneven.mp4", frames, 8)
    os.utime(other / "uneven.mp4", (1e9, 1e9))
    cli(*command)
    before = contents(features)
    if not is_recorded:
        (features / "videos.json").unlink()
    time.sleep(0.02)
    if how == "cp -p":
        shutil.copy2(other / "uneven.mp4", videos)
    else:
        shutil.rmtree(videos)
        other.rename(videos)
    for wanted in ((1, 2), (0, 3)):
        result = json.loads(cli(*command)[1])
        assert (result["written"], result["kept"]) == wanted
    assert [name for name in before if contents(features)[name] != before[name]] == ["uneven"]
