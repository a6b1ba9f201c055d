import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from fpad_bench import UserError, load_dataset, open_features, run
from fpad_bench.backbones.prompts import prompts_for
from fpad_bench.data import reference
from fpad_bench.data.video.files import find_videos
from fpad_bench.extraction.build_reference import averaged, principal_axes, read_captions

FEW = {"episodes": 5}


def test_a_new_user_gets_thumos14_and_is_told_its_features(new_user, cli):
    status, out, _ = cli("run", "--model=sliding-window", "--dataset=thumos14", "--episodes=5")
    assert status == 0
    assert "Features: reference (CoCa frame captions" in out
    dataset = load_dataset("thumos14")
    counts = [sum(len(v.instances) for v in s.values()) for s in (dataset.training, dataset.test)]
    assert counts == [3003, 3307]
    assert not new_user.exists()


@pytest.mark.parametrize("how", ["option", "variable"])
def test_it_never_stands_in_for_a_root_that_was_named(new_user, tmp_path, monkeypatch, how, capsys):
    options = FEW | ({"data": tmp_path / "typo"} if how == "option" else {})
    if how == "variable":
        monkeypatch.setenv("FPAD_BENCH_DATA", str(tmp_path / "typo"))
    with pytest.raises(UserError, match=r"(?s)typo.*--features reference"):
        run("sliding-window", "thumos14", **options)
    result, _ = run("sliding-window", "thumos14", features="reference", **options)
    assert result.features.name == "reference"
    assert "ship with fpad_bench" in capsys.readouterr().err


def test_it_never_stands_in_for_the_users_own_copy(new_user):
    own = shutil.copytree(reference.ANNOTATIONS, new_user / "thumos14" / "annotations")
    document = json.loads((own / "thumos14.json").read_text())
    del document["database"]["video_test_0000004"]
    (own / "thumos14.json").write_text(json.dumps(document))
    assert len(load_dataset("thumos14", features="reference").test) == 209
    with pytest.raises(UserError, match=r"No features.*--features reference"):
        run("sliding-window", "thumos14", **FEW)
    with pytest.raises(UserError, match="No features 'i3d'"):
        run("sliding-window", "thumos14", features="i3d", **FEW)


def test_the_shipped_annotations_are_the_real_ones(new_user, real_data):
    ours, real = load_dataset("thumos14"), load_dataset("thumos14", real_data)
    for name, video in (real.training | real.test).items():
        assert (ours.training | ours.test)[name]._replace(subset=video.subset) == video


def test_the_features_are_in_steps_on_a_grid_of_the_whole_video(new_user):
    rows = open_features("thumos14").load("video_test_0000006")
    assert rows.shape == (round(67.11 / 0.4), 128)
    assert rows / 0.03 == pytest.approx(np.rint(rows / 0.03), abs=1e-4)
    assert 0.5 < np.linalg.norm(rows, axis=1).mean() < 1


def test_captions_are_ordered_by_number_and_averaged_evenly(tmp_path):
    path = tmp_path / "video.txt"
    path.write_text("10000.png - last\n\n9999.png - a - b \n0001.png - first\n")
    assert read_captions(path) == ["first", "a - b", "last"]
    frames = np.arange(7, dtype=np.float32)[:, None]
    assert averaged(frames, 1.2)[:, 0].tolist() == [0.5, 2.5, 5]


def test_the_axes_come_by_falling_variance():
    rows = np.random.default_rng(0).normal(size=(4000, 130)) + 3
    rows[:, 7] *= 9
    centre, basis = principal_axes(rows)
    assert centre[[0, 7]] == pytest.approx([3, 27], abs=0.5)
    assert basis.shape == (130, 128)
    assert basis[7, 0] > 0.99


def test_multithumos_ships_whole_with_features_and_prompts(new_user):
    dataset = load_dataset("multithumos")
    videos = dataset.training | dataset.test
    assert (len(dataset.training), len(dataset.test), len(dataset.classes)) == (200, 213, 65)
    assert sum(len(video.instances) for video in videos.values()) == 38_690 - 67
    features = open_features(dataset)
    assert features.source == reference.FEATURES
    assert all(features.shape(v.id)[0] == round(v.duration / 0.4) for v in videos.values())
    stored = load_file(reference.FEATURES / "prompts.safetensors")
    assert {prompt for name in dataset.classes for prompt in prompts_for(name)} == stored.keys()
    assert "a video of hammer throw wind up" in stored


def test_the_shipped_multithumos_is_the_real_one(new_user, real_data):
    ours, real = load_dataset("multithumos"), load_dataset("multithumos", real_data)
    for name, video in (real.training | real.test).items():
        assert (ours.training | ours.test)[name]._replace(subset=video.subset) == video


def test_thumos14s_features_and_videos_serve_multithumos(tmp_path):
    home = tmp_path / "thumos14"
    (home / "features" / "i3d").mkdir(parents=True)
    np.save(home / "features" / "i3d" / "video_test_0000950.npy", np.ones((9, 2048), np.float32))
    (home / "videos").mkdir()
    (home / "videos" / "video_test_0000004.mp4").touch()
    dataset = load_dataset("multithumos", tmp_path)
    features = open_features(dataset)
    assert features.card.preset == "actionformer-thumos14-i3d"
    assert features.grid("video_test_0000950").stride == 4 / 25
    assert list(find_videos(dataset)) == ["video_test_0000004"]
    with pytest.raises(UserError, match="No MultiTHUMOS annotations"):
        load_dataset("multithumos", tmp_path / "typo")
