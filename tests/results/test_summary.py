import pytest
from msgspec.structs import replace

from fpad_bench import Method, run
from fpad_bench.results.summary import heading_lines, shortness_warning
from tests.report.made_up import save_result


def test_a_short_run_says_that_it_is_not_comparable_and_names_the_lite_benchmark(tiny, capsys):
    result, _ = run("blind", **tiny)
    assert "not comparable with one on 1,000" in (error := capsys.readouterr().err)
    assert "--benchmark thumos14-lite" in error
    assert "not comparable" in heading_lines(result)[0]
    assert result.tally.used == result.tally.found > 0


def test_a_benchmarks_runs_and_development_runs_get_no_such_warning(tmp_path):
    whole, _ = save_result(tmp_path, "a", track="five-way")
    lite = replace(whole, episodes=replace(whole.episodes, count=200))
    tuning, _ = save_result(tmp_path, "a", queries="training")
    assert list(map(shortness_warning, (whole, lite, tuning))) == [""] * 3
    assert "comparable only within thumos14-lite" in heading_lines(lite)[0]


def test_an_overlapping_run_gives_its_score_on_seen_and_unseen_classes(tmp_path):
    result, _ = save_result(tmp_path, "a", seen=3)
    aps = [100 * result.metrics.pooled.per_class[name][2] for name in result.split.novel]
    seen, unseen = sum(aps[:3]) / 3, sum(aps[3:]) / 11
    words = f"{seen:.1f} on the 3 seen in pretraining, {unseen:.1f} on the 11 unseen"
    assert words in heading_lines(result)[3]


class Undeclared(Method):
    def detect(self, task):
        return []


@pytest.mark.parametrize(
    ("lineage", "words"),
    [
        (None, "declare what the method's own weights"),
        (("web",), "Nothing can settle it"),
        (("something_something_v2",), "review the novel classes against something_something_v2"),
    ],
)
def test_an_unknown_run_says_what_would_settle_it(tiny, lineage, words):
    result, _ = run(type("Mine", (Undeclared,), {"pretrained_on": lineage}), **tiny)
    (line,) = heading_lines(result)[3:4]
    assert (result.leakage.status, words in line) == ("unknown", True)


def test_unknown_features_are_named_as_the_cause(tmp_path):
    result, _ = save_result(tmp_path, "a", lineage="unknown")
    assert "features.json" in heading_lines(result)[3]
