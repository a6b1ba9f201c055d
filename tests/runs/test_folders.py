"""Where a run writes, and what happens when it cannot."""

import errno
from pathlib import Path

import pytest

from fpad_bench import UserError, load_result, run, write_episodes
from tests.tiny import as_words


def test_a_tilde_is_the_home_folder(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    result, path = run("blind", **tiny | {"out": "~/results"})
    write_episodes(**tiny | {"out": "~/episodes.json"})
    assert load_result("~" / path.relative_to(tmp_path / "home")).id == result.id
    assert not Path("~").exists()


def test_episodes_replace_only_episodes(tiny, tmp_path):
    for seed in (0, 1):
        assert write_episodes(seed=seed, **tiny | {"out": tmp_path / "e.json"}).spec.seed == seed
    with pytest.raises(UserError, match="not an episode file"):
        write_episodes(**tiny | {"out": tiny["data"] / "tiny/annotations/tiny.json"})


def test_a_full_cache_does_not_cost_the_run(tiny, monkeypatch, capsys):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr("fpad_bench.runs.training.write_bytes", full)
    assert run("blind", retrain=True, **tiny).result.score > 0
    assert "not kept for later runs" in capsys.readouterr().err


def test_an_unwritable_cache_is_named_with_its_mend(tiny, cli, monkeypatch):
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tiny["split"] / "cache"))
    status, _, err = cli("run", "--model=blind", *as_words(tiny))
    assert (status, "set FPAD_BENCH_CACHE" in err) == (2, True)
