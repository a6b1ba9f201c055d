from functools import partial

from fpad_bench.data.toy.motions import ALIASES
from fpad_bench.results.result import load_result
from fpad_bench.studies import demo


def test_a_shrunken_demo_goes_the_whole_way(cli, tmp_path, monkeypatch):
    shrunken = partial(demo.demo, pretraining_steps=5, steps=2, episodes=5)
    monkeypatch.setattr(demo, "demo", shrunken)
    status, out, _ = cli("demo", "--out", tmp_path)
    assert status == 0
    assert "SYNTHETIC" in out
    results = [load_result(path) for path in (tmp_path / "results").rglob("*.json")]
    assert len(results) == 14
    assert all(result.synthetic for result in results)
    for result in (result for result in results if result.features):
        pretrained = set(result.split.novel) & set(ALIASES.values())
        assert pretrained <= set(result.leakage.overlapping)
        is_controlled = result.split.name == "controlled_randomSplit1"
        assert result.leakage.status == ("controlled" if is_controlled else "overlapping")
    assert all(f"\n{name} " in out for name in ALIASES.values())
