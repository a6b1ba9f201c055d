import json
import re

from tests.inspection.random_runs import random_run


def test_the_command_takes_a_file_its_predictions_or_its_folder(cli, tmp_path, tmp_path_factory):
    run = random_run(tmp_path_factory.mktemp("run"))
    for place in (run.path, run.path.with_suffix(".npz"), run.path.parents[2]):
        status, out, _ = cli("inspect", place, "--out", tmp_path)
        assert status == 0
        assert f"Score: {100 * run.result.score:.1f} " in out
        assert re.search(rf"^background +{run.result.analysis.errors.background} ", out, re.M)
    document = json.loads(cli("inspect", run.path, "--out", tmp_path, "--json")[1])
    assert document["scores"] == {"guesser": run.result.score}
    assert document["errors"][0]["gain"] is None
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]
