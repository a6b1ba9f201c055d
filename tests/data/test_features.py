"""Finding and reading stored arrays."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.features import store
from fpad_bench.protocol.sources.features import FeatureSource
from tests.data.feature_files import LAYOUTS, save_hdf5, save_tensor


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
    monkeypatch.setattr("fpad_bench.data.hashes._SETTLED_NS", -(10**9))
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
