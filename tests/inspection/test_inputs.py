"""Which results `inspect` takes, and what it writes."""

import base64
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fpad_bench import UserError, inspect_result, load_result
from fpad_bench.data.video.writing import write_video
from fpad_bench.results.files import published_on_split
from tests import tiny
from tests.inspection.random_runs import random_run

TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return random_run(tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("folder", ["released", "format2"])
def test_results_of_earlier_releases(folder, tmp_path):
    (path,) = (TESTS / folder).glob("*shot-seed*.json")
    found, stored = inspect_result(path, out=tmp_path), load_result(path)
    counts = found.errors.set_index("kind")["count"].drop("low_score")
    assert counts.to_dict() == {
        kind: getattr(stored.analysis.errors, kind) for kind in counts.index
    }
    assert f'class="score">{100 * stored.score:.1f}<' in found.page.read_text()


def test_it_replaces_no_other_page(run, tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html>\nmine")
    with pytest.raises(UserError, match="did not write this file"):
        inspect_result(run, out=tmp_path)
    assert (tmp_path / "index.html").read_text() == "<!doctype html>\nmine"


def test_a_published_result_says_how_to_make_its_predictions():
    published = published_on_split("thumos14", "randomSplit1", "sliding-window")[0]
    with pytest.raises(UserError, match=r"fpad-bench run --model sliding-window .*randomSplit1"):
        inspect_result(published.path)


def test_two_runs_must_share_their_episodes_and_differ(run, tmp_path):
    second = random_run(tmp_path, luck=1)
    both = inspect_result(run, second)
    assert len(both.results) == 2
    for name, one in zip(both.results, (run, second), strict=True):
        assert both.classes.ap[both.classes.run == name].mean() == pytest.approx(one.result.score)
    with pytest.raises(UserError, match=r"different episodes \(seed: 0 and 1\)"):
        inspect_result(run, other_seed := random_run(tmp_path, seed=1))
    with pytest.raises(UserError, match="the same run"):
        inspect_result(run, run.path)
    with pytest.raises(UserError, match="holds 2 results"):
        inspect_result(tmp_path / "results")
    for source, message in ((run, "these predictions score"), (other_seed, "other episodes")):
        shutil.copy(source.path.with_suffix(".npz"), second.path.with_suffix(".npz"))
        with pytest.raises(UserError, match=message):
            inspect_result(second)


def test_a_run_that_finds_nothing(tmp_path):
    found = inspect_result(random_run(tmp_path, tries=0), out=tmp_path / "page")
    assert found.errors["count"].tolist() == [0] * 6 + [len(found.instances)]
    assert found.curves.precision.max() == found.errors.score_without.max() == 0


def test_only_test_episodes_get_the_warning(run, tmp_path):
    text = inspect_result(run, out=tmp_path / "page").page.read_text()
    assert "tuning on the test set" in text
    assert "Synthetic data." in text
    development = random_run(tmp_path, queries="training")
    assert "tuning on" not in inspect_result(development, out=tmp_path / "page").page.read_text()


def test_frames_are_of_the_worst_episodes_videos_at_the_stated_times(run, tmp_path, capsys):
    root, videos = run.path.parents[3] / "data", inspect_result(run).episodes.video.unique()
    root = Path(shutil.copytree(root, tmp_path / "data"))
    clock = (
        np.full((80, 32, 32, 3), 3, np.uint8) * np.arange(80, dtype=np.uint8)[:, None, None, None]
    )
    for name in videos[[0, 2]]:
        write_video(root / "tiny" / "videos" / f"{name}.mp4", clock, 2)
    (root / "tiny" / "videos" / f"{videos[1]}.mp4").write_text("damaged")

    def frames():
        text = inspect_result(run, out=tmp_path, data=root, frames=2).page.read_text()
        return {int(n): json.loads(own) for n, own in re.findall(r'"frames-(\d+)">(.*?)<', text)}

    ((video, own),) = frames().items()
    assert sorted(videos)[video] == videos[0]
    assert f"{videos[1]}.mp4" in capsys.readouterr().err
    assert 8 < len(own) <= 24
    for time, jpeg in own:
        brightness = np.mean(Image.open(io.BytesIO(base64.b64decode(jpeg))))
        assert brightness == pytest.approx(3 * min(int(2 * time), 79), abs=2.5)

    tiny.edit_annotations(root, lambda database: database[videos[0]]["annotations"].pop(0))
    assert not frames()
    assert "other annotations" in capsys.readouterr().err
