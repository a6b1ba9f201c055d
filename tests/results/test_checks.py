import json
import shutil

import pytest

from fpad_bench import UserError, load_results, run
from fpad_bench.results.checks import faults_of, submission_faults
from fpad_bench.results.files import find_runs, published_runs
from tests.tiny import edit_annotations


@pytest.fixture(params=[1, 2], ids="format{}".format)
def edited(request, tiny, tmp_path):
    """Gives the faults of an honest result after an edit, under a file name that tells nothing."""
    path = run("sliding-window", **tiny).path

    def faults(edit):
        document = json.loads(path.read_text()) | {"format_version": request.param}
        if request.param == 1:
            del document["inputs_hash"]
        edit(document)
        (copy := tmp_path / "copy.json").write_text(json.dumps(document))
        return " ".join(faults_of(find_runs([path, copy])))

    return faults


def scaled(factor):
    def edit(document):
        scores = document["metrics"]["pooled"]
        scores["average_map"] *= factor
        for row in (scores["map"], *scores["per_class"].values()):
            row[:] = [value * factor for value in row]

    return edit


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (scaled(10), "outside 0 to 100%"),
        (scaled(0.1), "far outside its own bootstrap"),
        (lambda d: d["metrics"]["pooled"]["map"].__setitem__(0, 0.01), "mean of its classes"),
        (lambda d: d["metrics"]["episode"].update(average_map=0.99), "mean of its thresholds"),
        (lambda d: d["metrics"]["episode"]["map"].pop(), "incomplete"),
        (lambda d: d["metrics"]["pooled"].update(average_over=[0.5]), "mean of its thresholds"),
        (lambda d: d["episodes"].update(seed=1), "not episodes of its seed"),
        (lambda d: d["episodes"].update(shots=5), "of other shots or seed"),
        (lambda d: d["episodes"].update(ways=4), "not episodes of its seed"),
        (lambda d: d["episodes"].update(queries="training"), "not episodes of its seed"),
        (lambda d: d["leakage"].update(status="overlapping"), "leakage"),
        (lambda d: d["features"].update(pretrained_on=["web"]), "leakage"),
    ],
)
def test_an_edit_is_found_from_the_json_alone(edited, edit, fault):
    assert edited(lambda document: None) == ""
    assert fault in edited(edit)


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: d["episodes"].update(shots=5),
        lambda d: d["episodes"].update(count=1000),
        lambda d: d["method"].update(name="dense"),
        lambda d: d["method"]["settings"].update(nms=0.01),
        lambda d: d.update(origin="self-reported"),
        lambda d: d.update(synthetic=False),
        lambda d: d.update(synthetic=False, format_version=1),
        lambda d: d["episodes"].update(changed_episodes=3),
    ],
)
def test_the_id_covers_what_was_run(tiny, tmp_path, edit):
    document = json.loads(run("sliding-window", **tiny).path.read_text())
    edit(document)
    (copy := tmp_path / "copy.json").write_text(json.dumps(document))
    with pytest.raises(UserError, match="its id does not follow"):
        load_results(copy)


def test_predictions_of_another_run_and_a_broken_schema_are_found(tiny):
    first, second = (run("sliding-window", seed=seed, **tiny) for seed in (0, 1))
    assert submission_faults(first) == []
    shutil.copy(second.path.with_suffix(".npz"), first.path.with_suffix(".npz"))
    assert "predictions are of other episodes" in submission_faults(first)[0]
    second.path.write_text(second.path.read_text().replace('"synthetic": true', '"synthetic": 1'))
    assert "$.synthetic breaks result.schema.json" in submission_faults(second)[0]


def test_every_published_result_is_sound():
    runs = published_runs()
    assert len(runs) > 100
    assert faults_of(runs) == []


def test_results_load_as_a_tidy_table(tiny):
    results = [run("sliding-window", shots=shots, **tiny).result for shots in (1, 2)]
    table = load_results(tiny["out"]).set_index("shots")
    pooled = results[1].metrics.pooled
    assert table.loc[2, ["method", "seed", "features"]].tolist() == ["sliding-window", 0, "marks"]
    assert table.loc[2, ["score", "pooled", "pooled@0.7"]].tolist() == [
        *[pooled.map[2]] * 2,
        pooled.map[6],
    ]
    assert table.loc[2, "pooled@0.3:0.7"] == pytest.approx(
        sum(pooled.map[i] for i in (0, 1, 2, 4, 6)) / 5
    )
    classes = load_results([tiny["out"]], per_class=True)
    assert classes.groupby("shots").pooled.mean().tolist() == pytest.approx(table.pooled.tolist())


def test_a_result_shows_as_a_table_in_a_notebook_and_its_names_stay_text(tiny):
    (tiny["data"] / "tiny/features/marks").rename(tiny["data"] / "tiny/features/a&b")
    done = run("sliding-window", **tiny)
    assert f"<td>{100 * done.result.score:.1f}</td>" in done._repr_html_()
    assert "a&amp;b" in done.result._repr_html_()


def test_a_table_has_one_entry_only_for_runs_that_may_be_averaged(tiny):
    for options in ({}, {"seed": 1}, {"device": "cpu"}):
        run("sliding-window", **tiny | options)
    table = load_results(tiny["out"])
    assert (len(table), table.entry.nunique()) == (2, 1)
    for options in ({"queries": "training"}, {"episodes": 20}):
        run("sliding-window", **tiny | options)
    edit_annotations(tiny["data"], lambda videos: videos["training_baking_1"]["annotations"].pop())
    run("sliding-window", seed=2, **tiny)
    assert sorted(load_results(tiny["out"]).entry.value_counts()) == [1, 1, 1, 2]


def test_edited_shots_of_version_1_are_found_by_the_published_episodes(tmp_path):
    honest = next(one for one in published_runs() if one.path.match("randomSplit1/blind-5shot*"))
    document = json.loads(honest.path.read_text()) | {"format_version": 1, "inputs_hash": None}
    document["episodes"]["shots"] = 1
    (tmp_path / "renamed.json").write_text(json.dumps(document))
    assert "of other shots or seed" in " ".join(faults_of(find_runs(tmp_path)))
