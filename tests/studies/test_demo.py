from functools import partial

from fpad_bench.data.toy.motions import ALIASES
from fpad_bench.results.result import load_result
from fpad_bench.studies import demo
from tests.manual import assert_shows, blocks


def test_a_shrunken_demo_goes_the_whole_way(cli, tmp_path, monkeypatch):
    shrunken = partial(demo.demo, pretraining_steps=5, steps=2, episodes=5)
    monkeypatch.setattr(demo, "demo", shrunken)
    monkeypatch.chdir(tmp_path)
    status, out, _ = cli("demo")
    assert status == 0
    assert_shows(blocks("docs/toy.md", "text")[0].replace("1,000", "5"), out, figures=False)
    results = [load_result(path) for path in tmp_path.glob("fpad_demo/results/**/*.json")]
    assert len(results) == 14
    assert all(result.synthetic for result in results)
    for result in (result for result in results if result.features):
        pretrained = set(result.split.novel) & set(ALIASES.values())
        assert pretrained <= set(result.leakage.overlapping)
        is_controlled = result.split.name == "controlled_randomSplit1"
        assert result.leakage.status == ("controlled" if is_controlled else "overlapping")
    assert all(f"\n{name} " in out for name in ALIASES.values())
