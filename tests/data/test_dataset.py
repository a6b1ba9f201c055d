import json
import shutil

import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.reading import read_annotations
from fpad_bench.data.cards import CARDS, dataset_names
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.names import canonical_id

HEADER = "video,start,end,label,subset,duration\n"
TRAINING = "a,1,2,jump,training,10\n"


def instances(videos):
    return {name: video.instances for name, video in videos.items()}


@pytest.fixture(scope="module")
def thumos14(real_data):
    return load_dataset("thumos14", real_data)


def test_thumos14_has_the_protocols_counts(thumos14):
    sides = (thumos14.training, thumos14.test)
    assert [sum(map(len, instances(side).values())) for side in sides] == [3003, 3307]
    assert [len(side) for side in sides] == [200, 210]
    assert thumos14.dropped == {"excluded video": 47, "past the end": 8}
    assert list(thumos14.test) == sorted(thumos14.test)


@pytest.mark.parametrize(
    "pattern",
    ["thumos14_official/*/*", "thumos14_opentad.json", "thumos14_afsd/*"]
    + [f"thumos14_afsd/*.{suffix}" for suffix in ("csv", "json")],
)
def test_every_dialect_gives_the_same_truth_and_frame_rates(thumos14, real_data, tmp_path, pattern):
    folder = tmp_path / "thumos14" / "annotations"
    folder.mkdir(parents=True)
    for file in (real_data / "formats").glob(pattern):
        shutil.copyfile(file, folder / file.name)
    other = load_dataset("thumos14", tmp_path)
    assert instances(other.training) == instances(thumos14.training)
    assert instances(other.test) == instances(thumos14.test)
    rates = [video.fps for video in thumos14.test.values()]
    assert [video.fps for video in other.test.values()] == pytest.approx(rates, abs=0.01)


@pytest.mark.parametrize(
    ("name", "classes", "videos"),
    [("activitynet12", 100, (4436, 2196)), ("activitynet13", 200, (9641, 4726))],
)
def test_activitynet(real_data, name, classes, videos):
    dataset = load_dataset(name, real_data)
    assert (len(dataset.classes), (len(dataset.training), len(dataset.test))) == (classes, videos)
    ids = dataset.training.keys() | dataset.test.keys()
    assert {len(video_id) for video_id in ids} == {11}
    assert "v_UmAH95xls" in read_annotations(dataset.folder / "annotations")


def test_ids():
    assert canonical_id("v_UmAH95xls") == canonical_id("v_v_UmAH95xls.mp4") == "v_UmAH95xls"
    assert canonical_id("v_QOlSCBRmfWY") == "QOlSCBRmfWY"


def test_a_broken_download_is_named_as_such(real_data):
    with pytest.raises(UserError, match=r"truncated\.json, line .* cut short"):
        read_annotations(real_data / "formats" / "activitynet13_truncated.json")


def test_cleaning(own):
    rows = ["5,12,jump", "1.0004,2,jump", "1,2,jump", "3,3,jump", "4,3,jump", "10,11,jump"]
    rows += ["6,7,ambiguous", "0,1,run"]
    test = "".join(f"b,{row},test,10\n" for row in rows)
    own.write("annotations/a.csv", HEADER + TRAINING + test + "c,,,,test,9\nd,1,2,x,val,9")
    own.write("dataset.json", {"accept_left_out": ["empty", "past the end", "reversed"]})
    dataset = own.load()
    assert instances(dataset.test) == {"b": ((0, 1, "run"), (1, 2, "jump"), (5, 12, "jump"))}
    assert dataset.classes == ["jump", "run"]
    reasons = ["ambiguous", "duplicate", "empty", "in neither subset", "past the end", "reversed"]
    assert dataset.dropped == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize("subsets", [("train", "Testing"), ("Training", "val")])
def test_usual_subset_names(own, subsets):
    own.annotate(subsets=subsets)
    dataset = own.load()
    assert (list(dataset.training), list(dataset.test)) == (["a", "c"], ["b", "d"])


def test_other_subset_names_need_dataset_json(own):
    own.annotate(subsets=("monday", "friday"))
    with pytest.raises(UserError, match=r"friday, monday.*dataset\.json"):
        own.load()
    own.write("dataset.json", {"training_subset": "Friday", "test_subset": "monday", "ties": False})
    dataset = own.load()
    assert (list(dataset.test), dataset.card.ties) == (["a", "c"], False)
    assert dataset_names(own.root) == [*CARDS, "own"]
    own.write("dataset.json", {"tie": False})
    with pytest.raises(UserError, match="unknown field `tie`"):
        own.load()


def test_subsets_from_file_names_and_durations_from_a_second_table(own):
    own.write("annotations/train.csv", "video,start,end,label,duration\na.mp4,1,3,Jump,2")
    own.write("annotations/test.csv", "video,start,end,label\nb,1,2,Jump\nb,4,5,jump ")
    own.write("annotations/videos.csv", "video,duration\na,30\nb,40")
    dataset = own.load()
    assert (dataset.training["a"].duration, dataset.test["b"].duration) == (30, 40)
    assert dataset.classes == ["Jump"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("../x,1,2,jump,test,10", r"without folders, unlike '\.\./x'"),
        ("..\\x,1,2,jump,test,10", "without folders"),
        ("b,1,2,jump,,10", "no subset is given for b"),
        ("b,1,2,jump,test,10\nc,1,2,jump,tset,10", "has: test, training, tset"),
        ("a,3,4,jump,test,10", "line 3: the subset of video a"),
        ("b,300,600,jump,test,10", "frames or milliseconds"),
        ("b,5,2,jump,test,10", "end before they start"),
        ("b,nan,2,jump,test,10", "line 3: needs a label, and finite"),
    ],
)
def test_refusals(own, rows, message):
    own.write("annotations/a.csv", HEADER + TRAINING + rows)
    with pytest.raises(UserError, match=message):
        own.load()


def test_two_versions_in_one_folder_are_refused(own):
    own.write("annotations/new.csv", HEADER + TRAINING)
    own.write("annotations/old.csv", HEADER + TRAINING.replace("1,2", "1,3"))
    with pytest.raises(UserError, match=r"new\.csv and .*old\.csv give video a different"):
        own.load()


def test_without_data_it_says_what_to_get(tmp_path):
    with pytest.raises(UserError) as caught:
        load_dataset("thumos14", tmp_path)
    target = str(tmp_path / "thumos14" / "annotations")
    for wanted in ("data download thumos14", CARDS["thumos14"].downloads[0].url, target):
        assert wanted in str(caught.value)


def test_data_check(own, cli):
    own.annotate()
    arrays = own.arrays()
    del arrays["c"]
    own.save(arrays, stride_seconds=0.5)
    own.write("videos/a.mp4", "")
    status, out, _ = cli("data", "check", "own", "--data", own.root, "--json")
    report = json.loads(out)
    assert (status, report["test"]["instances"], report["missing_video_files"]) == (0, 2, 3)
    assert report["features"][0]["missing"] == ["c"]
    assert "1 missing: c" in cli("data", "check", "own", "--data", own.root)[1]
    arrays["b"][3, 0] = float("nan")
    own.save(arrays)
    status, _, err = cli("data", "check", "own", "--data", own.root)
    assert status == 2 and "b.npy: row 3 holds NaN" in err
