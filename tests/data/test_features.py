import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.features import content_hashes, store
from fpad_bench.protocol.sources.features import FeatureSource

YOUTUBE = (("v_UmAH95xls", 20), ("QOlSCBRmfWY", 30))


def save_tensor(content, path):
    import torch

    torch.save(torch.from_numpy(content) if isinstance(content, np.ndarray) else content, path)


def save_hdf5(path, key, array):
    with h5py.File(path, "a") as file:
        file[key] = array


def save_streams(array, rgb, flow):
    for path, part in ((rgb, np.vstack([array[:, :3], array[:1, :3]])), (flow, array[:, 3:])):
        path.parent.mkdir(exist_ok=True)
        np.save(path, part)


def save_csv(path, array, header):
    np.savetxt(path, array, delimiter=",", header=header, comments="")


LAYOUTS = {
    "v_ prefix, float64": lambda to, v, a: np.save(to / f"v_{v}.npy", a.astype(float)),
    "npz": lambda to, v, a: np.savez_compressed(to / v, feats=a, fps=30),
    "npz, not compressed": lambda to, v, a: np.savez(to / v, fps=30, feats=a),
    "npy, by columns": lambda to, v, a: np.save(to / v, np.asfortranarray(a)),
    "pt": lambda to, v, a: save_tensor(a, to / f"{v}.pt"),
    "csv": lambda to, v, a: save_csv(to / f"{v}.csv", a, "f0,f1,f2,f3,f4,f5"),
    "csv, numbered columns": lambda to, v, a: save_csv(to / f"{v}.csv", a, "0,1,2,3,4,5"),
    "csv, no header": lambda to, v, a: save_csv(to / f"{v}.csv", a, ""),
    "hdf5": lambda to, v, a: save_hdf5(to / "all.h5", v, a),
    "hdf5 groups": lambda to, v, a: save_hdf5(to / "all.hdf5", f"v_{v}/c3d_features", a),
    "stream files": lambda to, v, a: save_streams(a, to / f"{v}_rgb.npy", to / f"{v}_flow.npy"),
    "stream folders": lambda to, v, a: save_streams(a, to / "rgb" / v, to / "flow" / v),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_values_and_digest(own, layout):
    own.annotate()
    arrays = own.arrays()
    own.save(arrays, "plain", stride_seconds=0.5)
    folder = own.save({}, "other", stride_seconds=0.5)
    for video, array in arrays.items():
        LAYOUTS[layout](folder, video, array)
    features = own.features("other")
    assert (features.width, features.grid("b")) == (6, (0.5, 0.5))
    np.testing.assert_array_equal(features.load("b"), arrays["b"], strict=True)
    assert features.digest(arrays) == own.features("plain").digest(arrays)
    assert features.card.pretrained_on == ["unknown"]


def test_digest_follows_values_and_grid_and_is_remembered(own, monkeypatch):
    monkeypatch.setattr(content_hashes, "_SETTLED_NS", -(10**9))
    own.annotate()
    arrays = own.arrays()
    own.save(arrays, stride_seconds=0.5)
    first = own.features().digest("abcd")
    with monkeypatch.context() as patch:
        patch.setattr(store, "read_array", None)
        assert own.features().digest("dcba") == first
    own.save({}, stride_seconds=0.5, window_seconds=0.6)
    second = own.features().digest("abcd")
    own.save({"a": arrays["a"] + 1})
    assert len({first, second, own.features().digest("abcd")}) == 3


def test_the_cache_is_bounded(own, monkeypatch):
    own.annotate()
    arrays = own.arrays()
    own.save(arrays, stride_seconds=0.5)
    monkeypatch.setattr(store, "CACHE_BYTES", arrays["d"].nbytes)
    features = own.features()
    first = features.load("a")
    assert features.load("a") is first
    features.load("d")
    assert features.load("a") is not first


@pytest.mark.parametrize(
    ("card", "fps", "grid"),
    [
        ({"stride_frames": 12, "window_frames": 24}, 24, (0.5, 1)),
        ({"stride_frames": 8, "fps": 16}, 24, (0.5, 0.5)),
        ({"stride_frames": 15}, "", (0.5, 0.5)),
        ({"stretched": True}, "", (0.5, 0.5)),
    ],
)
def test_grids(own, card, fps, grid):
    own.annotate(fps=fps)
    own.save(own.arrays(), **card)
    assert own.features().grid("d") == pytest.approx(grid, rel=0.01)


def test_duration_falls_back_on_the_rows(own):
    own.annotate(durations=[("a", ""), ("yoga_flow", "")])
    own.save(own.arrays(durations=[("a", 20), ("yoga_flow", 30)]), stride_seconds=0.5)
    assert own.features().duration("yoga_flow") == 30


@pytest.mark.parametrize(
    ("card", "fps", "message"),
    [
        ({"stride_frames": 4, "window_frames": 16}, 32, r"implied stride is 0\.49\d s \(16 frames"),
        ({"stride_frames": 4}, "", r"implied stride is 0\.49\d s, or 15 frames"),
        ({"stride_seconds": 2}, "", r"implied stride is 0\.5 s"),
        ({"stride": 4}, "", "Did you mean stride_seconds or stride_frames"),
        ({"stride_seconds": 0.5, "window_frames": 16}, "", "exactly one time grid"),
        ({"stride_seconds": 0.5, "format_version": 2}, "", "Upgrade"),
        ({"preset": "tsp-thumos14"}, "", "T × 512"),
        ({}, "", r"Write .*features\.json"),
    ],
)
def test_a_wrong_card_is_refused(own, card, fps, message):
    own.annotate(fps=fps)
    own.save(own.arrays(), **card)
    with pytest.raises(UserError, match=message):
        own.features()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.T, "Transpose"),
        (lambda a: a[:0], "is empty"),
        (lambda a: a[:, :4], "other videos have 6 columns"),
        (lambda a: a[None], "3 dimensions"),
        (lambda a: a * np.inf, "NaN or infinite"),
        (lambda a: a[:10], "cover 5.0 s"),
    ],
)
def test_a_bad_array_is_named(own, change, message):
    own.annotate()
    arrays = own.arrays()
    own.save(arrays | {"a": change(arrays["a"])}, stride_seconds=0.5)
    with pytest.raises(UserError, match=rf"a\.npy: .*{message}"):
        own.features().load("a")


@pytest.mark.parametrize("durations", [(("a", 20), ("b", 30)), (("a", 20), ("b", 20))])
def test_a_transposed_folder_is_refused(own, durations):
    own.annotate(durations)
    own.save({v: a.T for v, a in own.arrays(durations=durations).items()}, stride_seconds=0.5)
    with pytest.raises(UserError, match=r"a\.npy: .*C × T"):
        own.features()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("suffix", ["npy", "npz", "pt", "pkl"])
def test_pickled_code_never_runs(own, tmp_path, suffix):
    own.annotate()
    path = own.save({}, stride_seconds=0.5) / f"a.{suffix}"
    trap = Trap(tmp_path / "ran")
    writers = {
        "npy": lambda: np.save(path, np.array([[trap]])),
        "npz": lambda: np.savez(path, feats=np.array([[trap]])),
        "pt": lambda: save_tensor(trap, path),
        "pkl": lambda: path.write_bytes(pickle.dumps(trap)),
    }
    writers[suffix]()
    with pytest.raises(UserError, match="never loaded"):
        own.features().load("a")
    assert not trap.path.exists()


def test_nothing_is_read_outside_the_folder(own):
    own.annotate()
    arrays = own.arrays()
    folder = own.save({"a": arrays["a"]}, stride_seconds=0.5)
    np.save(folder.parent / "x.npy", arrays["a"])
    with pytest.raises(UserError, match="no features for video"):
        own.features().load("../x")
    save_hdf5(own.root / "outside.h5", "b", arrays["b"])
    save_hdf5(folder / "all.h5", "b", h5py.ExternalLink(own.root / "outside.h5", "b"))
    with pytest.raises(UserError, match="is a link"):
        own.features()


def test_activitynets_c3d_file_needs_no_card(own, tmp_path):
    own.name = "activitynet13"
    own.annotate(YOUTUBE, ("training", "validation"))
    path = tmp_path / "sub_activitynet_v1-3.c3d.hdf5"
    for video, array in own.arrays(8 / 30, 500, YOUTUBE).items():
        save_hdf5(path, f"v_{video}/c3d_features", array[1:])
    features = own.features(path)
    assert features.card.pretrained_on == ["sports1m"]
    assert features.grid("v_UmAH95xls") == pytest.approx((8 / 30, 16 / 30), rel=0.01)


@pytest.mark.parametrize(
    ("name", "stride", "width", "lineage"),
    [
        ("i3d_features", 16 / 25, 2048, "imagenet1k"),
        ("tsp_features", 16 / 15, 512, "activitynet13"),
        ("csv_mean_100", 0.2, 400, "activitynet13"),
    ],
)
def test_activitynet_releases(own, name, stride, width, lineage):
    own.name = "activitynet12"
    own.annotate(YOUTUBE, ("training", "validation"))
    own.save(own.arrays(stride, width, YOUTUBE), name)
    features = own.features()
    assert features.card.pretrained_on[0] == lineage
    assert features.grid("v_UmAH95xls").stride == pytest.approx(stride)


def test_actionformers_i3d_with_the_publishers_text_files(own):
    own.name = "thumos14"
    own.write("annotations/Diving_val.txt", "video_validation_0000311 1 9")
    own.write("annotations/Diving_test.txt", "video_test_0000004 1 9")
    arrays = own.arrays(
        4 / 30, 2048, [("video_validation_0000311", 10), ("video_test_0000004", 10)]
    )
    folder = own.save(arrays, "i3d_features")
    features = own.features()
    assert features.card.pretrained_on == ["imagenet1k", "kinetics400"]
    assert features.grid("video_test_0000004") == (4 / 30, 16 / 30)
    assert features.grid("video_validation_0000311") == (4 / 25, 16 / 25)
    folder.rename(folder.with_name("resnet"))
    with pytest.raises(UserError, match="actionformer-thumos14-i3d"):
        own.features()


def test_choosing_features(own):
    own.annotate()
    with pytest.raises(UserError, match="No features in"):
        own.features()
    own.save(own.arrays(), "one", stride_seconds=0.5)
    own.save({"other": np.ones((2, 2))}, "two", stride_seconds=0.5)
    with pytest.raises(UserError, match=r"one, two\. Choose"):
        own.features()
    with pytest.raises(UserError, match="It has other; the annotations have a"):
        own.features("two")


def test_features_open_by_the_data_sets_name(own):
    own.annotate()
    arrays = own.arrays()
    own.save(arrays, stride_seconds=0.5)
    np.testing.assert_array_equal(store.open_features("own", data=own.root).load("c"), arrays["c"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_of_a_large_set_are_the_loaded_ones(own, layout, monkeypatch):
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    own.annotate()
    arrays, folder = own.arrays(), own.save({}, stride_seconds=0.5, scale=2)
    for video, array in arrays.items():
        LAYOUTS[layout](folder, video, array)
    rows, expected = own.features().rows("b")[10:][2:30], 2 * arrays["b"][12:40]
    places = np.array([[3, 0], [27, 3]])
    np.testing.assert_array_equal(rows[places], expected[places], strict=True)
    np.testing.assert_array_equal(rows.copy(), expected, strict=True)
    with pytest.raises(IndexError):
        rows[np.array([28])]


def test_clips_of_a_large_set_read_only_the_rows_that_are_used(own, monkeypatch):
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    own.annotate()
    arrays = own.arrays()
    own.save(arrays, stride_seconds=0.5)
    features, counted = own.features(), []
    features.digest(arrays)

    def counting(stored, index, read=store.read_array):
        counted.append(len(values := read(stored, index)))
        return values

    monkeypatch.setattr(store, "read_array", counting)
    clip = FeatureSource(own.load(), features).part("d", 5, 45).cut(10, 12)
    assert (clip.stride, len(clip.centres), counted) == (0.5, 4, [])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(clip)).features, arrays["d"][30:34])
    np.testing.assert_array_equal(clip.features_at(np.array([0.25])), arrays["d"][30:31])
    assert counted == [4, 1, 1]


def test_rows_are_validated_before_any_is_used(own, monkeypatch):
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    own.annotate()
    arrays = own.arrays()
    arrays["b"][50, 0] = np.nan
    own.save(arrays, stride_seconds=0.5)
    with pytest.raises(UserError, match="row 50 holds NaN"):
        own.features().rows("b")[:2].copy()


@pytest.mark.parametrize(("stride", "videos"), [(1, 2), (0.7, 30)])
def test_too_long_a_stride_is_refused_without_durations(own, stride, videos):
    names = [f"clip{number}" for number in range(videos)]
    own.annotate([(name, "") for name in names])
    own.save(own.arrays(durations=[(name, 20) for name in names]), stride_seconds=0.5)
    assert own.features().grid("clip0").stride == 0.5
    own.save({}, stride_seconds=stride)
    with pytest.raises(UserError, match=r"too long\. The annotations imply at least 0\.45 s"):
        own.features()


@pytest.mark.parametrize("given", [None, "r2plus1d_34-tsp_on_activitynet-valid_features.h5"])
def test_one_set_in_several_hdf5_files(own, given):
    own.name = "activitynet13"
    own.annotate(YOUTUBE, ("training", "validation"))
    arrays, folder = own.arrays(16 / 15, 512, YOUTUBE), own.save({}, "")
    for part, video in zip(("train", "valid"), arrays, strict=True):
        path = folder / f"r2plus1d_34-tsp_on_activitynet-{part}_features.h5"
        save_hdf5(path, f"v_{video}", arrays[video])
    features = own.features(given and folder / given)
    assert (features.name, features.card.preset) == (
        "r2plus1d_34-tsp_on_activitynet-features",
        "tsp-activitynet",
    )
    assert all((features.load(video) == array).all() for video, array in arrays.items())


def test_names_with_a_suffix(own):
    videos = (("yard", 20), ("yard_1", 30))
    own.annotate(videos)
    arrays = own.arrays(durations=videos)
    for suffix in ("_fps", "_timestamps_ms"):
        own.save({video + suffix: np.ones(3) for video in arrays})
    own.save({f"{video}_r21d": array for video, array in arrays.items()}, stride_seconds=0.5)
    np.testing.assert_array_equal(own.features().load("yard_1"), arrays["yard_1"])
    own.save({f"{video}_s3d": -array for video, array in arrays.items()})
    with pytest.raises(UserError, match=r'_r21d, _s3d\. .*"suffix"'):
        own.features()
    own.save({}, stride_seconds=0.5, suffix="_s3d")
    np.testing.assert_array_equal(own.features().load("yard"), -arrays["yard"])


def test_no_video_gets_the_file_of_another_whose_name_is_alike(own):
    videos = (("cam", 20), ("cam_b", 20), ("pool", 20), ("yard", 20))
    own.annotate(videos)
    arrays = own.arrays(durations=videos)
    for suffix in ("_b", ".MTS", "_16"):
        own.save({video + suffix: a for video, a in arrays.items()}, suffix[1:], stride_seconds=0.5)
    for name in ("b", "MTS"):
        np.testing.assert_array_equal(own.features(name).load("cam_b"), arrays["cam_b"])
    with pytest.raises(UserError, match=r'no file is named after a video.*"suffix"'):
        own.features("16")


@pytest.mark.parametrize(
    ("folder", "name", "width", "window", "lineage"),
    [
        ("unpacked", "v_{}_spatial_pool_feature_6", 3200, 16, "kinetics710"),
        ("videomae_l", "v_{}", 1024, 64, "kinetics400"),
        ("slowfast_r50", "v_{}", 2304, 32, "kinetics400"),
    ],
)
def test_opentads_releases(own, folder, name, width, window, lineage):
    own.name = "activitynet13"
    own.annotate(YOUTUBE, ("training", "validation"), fps=32)
    own.save({name.format(v): a for v, a in own.arrays(0.25, width, YOUTUBE).items()}, folder)
    features = own.features()
    assert features.grid("v_UmAH95xls") == (0.25, window / 32)
    assert features.card.pretrained_on[0] == lineage


@pytest.mark.parametrize("name", ["resnet_pca.h5", "c3d_ucf101.h5", "c3d_kinetics.h5"])
def test_other_500_wide_files_do_not_pass_for_c3d(own, name):
    own.name = "activitynet13"
    own.annotate(YOUTUBE, ("training", "validation"))
    for video, array in own.arrays(8 / 30, 500, YOUTUBE).items():
        save_hdf5(own.save({}, "") / name, video, array)
    with pytest.raises(UserError, match="pretraining of these features are not known"):
        own.features()


def test_bsns_rows_span_their_share_of_the_video(own):
    own.name = "activitynet13"
    own.annotate(YOUTUBE, ("training", "validation"))
    own.write("annotations/info.csv", "video,numFrame,featureFrame\nv_UmAH95xls,500,400")
    entry = {"annotations": [], "duration_frame": 900, "feature_frame": 450}
    own.write("annotations/info.json", {"QOlSCBRmfWY": entry})
    own.save({video: np.ones((100, 400)) for video, _ in YOUTUBE}, "csv_mean_100")
    strides = [own.features().grid(video).stride for video, _ in YOUTUBE]
    assert strides == pytest.approx([0.16, 0.15])


def test_one_duration_among_many_videos_refutes_a_stride(own):
    names = [f"clip{number}" for number in range(20)]
    own.annotate([(name, 20 if name == "clip0" else "") for name in names])
    own.save(own.arrays(durations=[(name, 20) for name in names]), stride_seconds=1)
    with pytest.raises(UserError, match=r"implied stride is 0\.5 s"):
        own.features()
