"""Well-known feature releases, which need no card."""

import numpy as np
import pytest

from fpad_bench.common.errors import UserError
from tests.data.feature_files import save_hdf5

YOUTUBE = (("v_UmAH95xls", 20), ("QOlSCBRmfWY", 30))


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


@pytest.mark.parametrize(
    ("folder", "name", "width", "window", "lineage"),
    [
        ("unpacked", "v_{}_spatial_pool_feature_6", 3200, 16, "kinetics710"),
        ("videomae_l", "v_{}", 1024, 8, "kinetics400"),
        ("slowfast_r50", "v_{}", 2304, 8, "kinetics400"),
    ],
)
def test_opentads_releases(own, folder, name, width, window, lineage):
    own.name = "activitynet13"
    own.annotate(YOUTUBE, ("training", "validation"), fps=32)
    own.save({name.format(v): a for v, a in own.arrays(0.25, width, YOUTUBE).items()}, folder)
    features = own.features()
    assert features.grid("v_UmAH95xls") == (0.25, window / 32)
    assert features.card.pretrained_on[0] == lineage


@pytest.mark.parametrize(
    ("folder", "unpadded", "outcome"),
    [
        ("videomaev2-giant_k710_16x4x1_img224_stride4_len16_interval1_thumos", False, 2),
        ("th14_vit_g_16_4", True, 8),
        ("videomaev2_g", False, "opentad-thumos14-videomaev2-g.* or .*opengvlab-thumos14"),
        ("videomae_stride4_len16", True, "3 rows fewer"),
    ],
)
def test_the_two_releases_of_videomaev2_are_told_apart(own, folder, unpadded, outcome):
    own.name, videos = "thumos14", (("video_validation_1", 20), ("video_test_1", 40))
    own.annotate(videos, fps=32)
    own.save({v: a[3 * unpadded :] for v, a in own.arrays(1 / 8, 1408, videos).items()}, folder)
    if isinstance(outcome, str):
        with pytest.raises(UserError, match=outcome):
            own.features()
    else:
        assert own.features().grid("video_test_1").window / 2 * 32 == outcome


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
