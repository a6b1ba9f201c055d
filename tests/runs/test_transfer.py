"""--train-on: nothing of a novel class, and no test video, reaches training."""

import json
import shutil

import numpy as np
import pytest

from fpad_bench import Method, UserError, load_dataset, load_results, load_split, run
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from tests.tiny import BASE, CLASSES, NOVEL, as_words

RENAMED = {"archery": "welding", "dancing": "Dancing"}


@pytest.fixture
def other(tiny):
    """The same videos, all for training, in which only dancing is labelled of the novel classes.

    Half of them have another id.
    """
    folder = tiny["data"] / "other"
    shutil.copytree(tiny["data"] / "tiny", folder)
    path, database = folder / "annotations/tiny.json", {}
    for number, (name, video) in enumerate(json.loads(path.read_text())["database"].items()):
        file = folder / f"features/marks/{name}.npy"
        name = file.rename(file.with_stem(f"clip{number}")).stem if number % 2 else name
        rows = [one for one in video["annotations"] if one["label"] in (*BASE, "dancing")]
        rows = [one | {"label": RENAMED.get(one["label"], one["label"])} for one in rows]
        subset = "test" if name == "test_chess_2" else "training"
        database[name] = video | {"subset": subset, "annotations": rows}
    path.write_text(json.dumps({"database": database}))
    return tiny | {"train_on": "other"}


def spied(options):
    seen = []

    class Spy(Method):
        uses_text, pretrained_on = True, ()

        def train(self, data):
            seen.append(data)

        def detect(self, task):
            return []

    done = run(Spy, **options)
    return seen[0], done


@pytest.mark.parametrize("queries", ["test", "training"])
def test_training_holds_no_novel_time_or_name_and_no_query(other, queries):
    data, (result, path) = spied(other | {"queries": queries, "episodes": 300})
    assert data.class_names == ["baking", "chess", "welding"]
    assert result.training.left_out == {"Dancing": ["dancing"]}
    rows = np.concatenate([video.clip.features for video in data.videos])
    assert rows[:, [CLASSES.index(name) for name in NOVEL]].max() < 0.5
    folder = other["data"] / "tiny/features/marks"
    asked = set(np.load(path.with_suffix(".npz"))["queries"])
    for file in folder.glob("*.npy"):
        if file.stem.startswith("test_") or file.stem in asked:
            assert not set(np.load(file)[:, -1]) & set(rows[:, -1])
    own = run("blind", **other | {"queries": queries, "episodes": 300, "train_on": None}).result
    assert (result.episodes, result.training.instances) == (own.episodes, own.training.instances)


def test_without_a_review_the_status_is_unknown_and_the_run_has_its_own_board(other, cli):
    options = {name.replace("_", "-"): value for name, value in other.items()}
    status, out, _ = cli("run", "--model", "sliding-window", *as_words(options))
    assert (status, "left out, as they overlap the novel ones: Dancing" in out) == (0, True)
    run("sliding-window", **other | {"train_on": None})
    table = load_results(other["out"]).fillna({"train_on": ""}).set_index("train_on")
    assert table.leakage.to_dict() == {"other": "unknown", "": "controlled"}
    assert table.entry.nunique() == 2
    assert cli("report", other["out"], "--verify")[0] == 0


def test_another_backbone_or_the_same_data_set_is_refused(other):
    with pytest.raises(UserError, match="another data set than tiny"):
        run("cdc", **other | {"train_on": "tiny"})
    card = other["data"] / "other/features/marks/features.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"backbone": "i3d"}))
    with pytest.raises(UserError, match="features of one backbone"):
        run("cdc", **other)


@pytest.mark.parametrize("names", [("thumos14", "multithumos"), ("multithumos", "thumos14")])
@pytest.mark.parametrize("track", ["five-way", "zero-shot"])
def test_between_the_shipped_data_sets(new_user, names, track):
    job = prepare(RunSpec(model="sliding-window", dataset=names[0], train_on=names[1], track=track))
    tested, novel = load_dataset(names[0]), load_split(names[0], job.workload.split.name).novel
    assert not job.teaching.doubt
    assert job.workload.training_info.left_out.keys() >= {*novel} & {
        *load_dataset(names[1]).classes
    }
    assert job.workload.pieces
    for piece in job.workload.pieces:
        assert piece.video not in tested.test
        for start, end, label in getattr(tested.training.get(piece.video), "instances", ()):
            assert label not in novel or end <= piece.start or start >= piece.end
