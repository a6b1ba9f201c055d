import json
import shutil
import sys

import numpy as np
import pytest

from fpad_bench import UserError, export_split, load_dataset, load_split, open_features
from fpad_bench.common.files import write_json
from tests.tiny import BASE, CLASSES, NOVEL, annotations, as_words, edit_annotations

NOVEL_COLUMNS = [CLASSES.index(name) for name in NOVEL]
GRIDS = {
    "seconds": None,
    "frames": {"stride_frames": 12, "window_frames": 24, "fps": 24},
    "odd frames": {"stride_frames": 12.5, "window_frames": 25, "fps": 25},
}


@pytest.fixture
def options(tiny):
    del tiny["episodes"]
    return tiny


def database(folder):
    return json.loads((folder / "annotations.json").read_text())["database"]


def actionformer(real_data, tmp_path, monkeypatch, folder, export, subset):
    """Its data set class, without the imports that need its compiled NMS."""
    source, others = real_data / "peers/actionformer/libs/datasets", shutil.ignore_patterns("__*")
    shutil.copytree(source, tmp_path / "peer/its_datasets", ignore=others)
    monkeypatch.syspath_prepend(tmp_path / "peer")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    from its_datasets.thumos14 import THUMOS14Dataset

    for name in [name for name in sys.modules if name.startswith("its_datasets")]:
        del sys.modules[name]
    unused = dict.fromkeys(["default_fps", "crop_ratio", "file_prefix", "force_upsampling"])
    files = {"feat_folder": folder / "features", "json_file": folder / "annotations.json"}
    fixed = {"downsample_rate": 1, "max_seq_len": 9999, "trunc_thresh": 0.5, "file_ext": ".npy"}
    return THUMOS14Dataset(False, subset, **export.actionformer | unused | files | fixed)


def assert_on_marked_rows(rows, start, end, label, slack=1e-3):
    """In `tiny`, a row is marked if its window, which reaches one row to each side, touches."""
    places, marked = np.arange(len(rows)), rows[:, CLASSES.index(label)] == 1
    distance = np.maximum(start - places, places - end)
    assert marked[distance < 1 - slack].all()
    assert not marked[(distance > 1 + slack) & (distance < 2)].any()


@pytest.mark.parametrize("grid", GRIDS)
def test_actionformer_puts_segments_on_the_right_rows(
    options, grid, real_data, tmp_path, monkeypatch
):
    if GRIDS[grid]:
        write_json(options["data"] / "tiny/features/marks/features.json", GRIDS[grid])
    export = export_split(**options)
    items = actionformer(real_data, tmp_path, monkeypatch, options["out"], export, ["training"])
    assert len(items) == export.subsets["training"] > 18
    assert (export.actionformer["feat_stride"] == 12) == (grid == "frames")
    for item in (items[number] for number in range(len(items))):
        for (start, end), label in zip(item["segments"].tolist(), item["labels"], strict=True):
            assert_on_marked_rows(item["feats"].T.numpy(), start, end, export.classes[label])


def test_opentads_arithmetic_puts_them_there_too(options):
    config = export_split(**options).opentad
    for name, video in database(options["out"]).items():
        rows = np.load(options["out"] / "features" / f"{name}.npy")
        for one in video["annotations"]:
            frames = np.floor(np.array(one["segment"]) / video["duration"] * video["frame"])
            start, end = (frames - config["offset_frames"]) / config["feature_stride"]
            assert_on_marked_rows(rows, start, end, one["label"], slack=0.05)


def test_actionformer_reads_thumos14_without_test_labels(
    new_user, real_data, tmp_path, monkeypatch
):
    export = export_split("thumos14", folder := tmp_path / "out", split="randomSplit1")
    items = actionformer(real_data, tmp_path, monkeypatch, folder, export, ["test"])
    dataset = load_dataset("thumos14")
    assert export.classes == sorted(load_split("thumos14", "randomSplit1").base)
    assert {one["id"]: one["segments"] for one in items.data_list} == dict.fromkeys(dataset.test)
    item = items[0]
    assert (item["feats"].T.numpy() == open_features(dataset).load(item["video_id"])).all()
    assert item["feat_stride"] / item["fps"] == pytest.approx(0.4)


@pytest.mark.parametrize("queries", ["test", "training"])
def test_nothing_novel_is_trained_on_and_no_test_video_has_a_label(options, queries):
    export = export_split(**options, queries=queries, validation=0.3)
    sources = {subset: set() for subset in export.subsets}
    for name, video in database(options["out"]).items():
        rows = np.load(options["out"] / "features" / f"{name}.npy")
        sources[video["subset"]].add(video["source"])
        if video["subset"] == "test":
            assert (video["annotations"], len(rows), video["duration"]) == ([], 79, 40)
        else:
            assert rows[:, NOVEL_COLUMNS].max() < 0.5
            assert {one["label"] for one in video["annotations"]} <= set(BASE)
    assert len(sources) == 3
    assert sum(map(len, sources.values())) == len(set.union(*sources.values()))
    if queries == "test":
        assert sources["test"] == {name for name in annotations() if name.startswith("test")}
    assert (options["out"] / "classes.txt").read_text().split() == BASE


def test_a_class_that_the_cuts_empty_is_left_out_of_the_list(options, capsys):
    def cover(videos):
        for video in videos.values():
            own = video["annotations"]
            own += [one | {"label": "rowing"} for one in own if one["label"] == "archery"]

    edit_annotations(options["data"], cover)
    assert export_split(**options).classes == BASE[1:]
    videos = database(options["out"]).values()
    assert {one["label_id"] for video in videos for one in video["annotations"]} == {0, 1}
    assert "No instance of archery" in capsys.readouterr().err


def test_the_command_can_give_one_label_and_replaces_only_its_own_export(options, cli, tmp_path):
    export_split(**options, track="zero-shot")
    assert (options["out"] / "test_classes.txt").read_text().split() == NOVEL
    status, out, _ = cli("export", *as_words(options), "--class-agnostic", "--json")
    assert (status, json.loads(out)["classes"]) == (0, ["action"])
    assert not (options["out"] / "episodes.json").exists()
    with pytest.raises(UserError, match="not an export"):
        export_split(**options | {"out": options["data"]})
    document = json.loads((path := options["out"] / "export.json").read_text())
    for change, message in (({"split_hash": "0"}, "of its own"), ({"format_version": 2}, "later")):
        write_json(path, document | change)
        with pytest.raises(UserError, match=message):
            export_split(**options)
