import numpy as np
import pytest

from fpad_bench.results.retrieval import BackboneScores
from fpad_bench.retrieval.contrasts import contrasts_of, map_replicates
from fpad_bench.retrieval.summary import notes_on, summary_of

CLASSES = [f"c{n:02}" for n in range(40)]


def backbone(name, seen=(), leak=0.0, noise=0.01, boosted=None, lineage=("kinetics400",)):
    random = np.random.default_rng(list(name.encode()))
    lifted = (seen or ()) if boosted is None else boosted
    ap = {one: 0.4 + random.normal(0, noise) + leak * (one in lifted) for one in CLASSES}
    known = {"model": "", "hash": "", "seen_by": "a list", "pretrained_on": list(lineage)}
    return BackboneScores(name=name, seen=None if seen is None else list(seen), ap=ap, **known)


def measured(*backbones, shuffles=0):
    contrasts = contrasts_of(backbones, np.zeros((len(backbones), 5)), 100, shuffles)
    return contrasts, summary_of(backbones, contrasts)


def test_a_leak_is_found_with_its_size_and_the_rivals_are_a_control():
    contrasts, summary = measured(backbone("b"), backbone("a", CLASSES[:25], 0.1), backbone("c"))
    assert [(one.first, one.second, one.finding) for one in contrasts] == [
        ("a", "b", "extra gain found"),
        ("a", "c", "extra gain found"),
        ("b", "c", "no difference"),
    ]
    assert [one.extra.value for one in contrasts] == pytest.approx([0.1, 0.1, 0], abs=0.01)
    assert all((one.seen, one.others) == (CLASSES[:25], CLASSES[25:]) for one in contrasts)
    assert summary.startswith("The scores point to leakage: against b and c, a gains ")
    assert "though" not in summary


def test_what_the_second_has_seen_counts_in_neither_group():
    contrasts, _ = measured(backbone("a", CLASSES[:20]), backbone("b", CLASSES[15:25]))
    assert [(one.first, one.seen, one.others) for one in contrasts] == [
        ("a", CLASSES[:15], CLASSES[25:]),
        ("b", CLASSES[20:25], CLASSES[25:]),
    ]


def test_the_sentence_owns_up_to_a_control_that_differs():
    suited = backbone("b", leak=0.1, boosted=CLASSES[:20])
    _, summary = measured(backbone("a", CLASSES[:20], 0.1), suited, backbone("c"))
    assert summary.endswith("though none is shown against b and a control differs too (b minus c).")


@pytest.mark.parametrize(
    ("first", "start"),
    [
        (backbone("a", CLASSES[:20]), "No leakage is found"),
        (backbone("a", CLASSES[:20], -0.1), "No leakage is found"),
        (backbone("a", CLASSES[:3], noise=0.2), "There are too few classes to tell: the extra"),
        (backbone("a", CLASSES[:1], 0.3), "There are too few classes to tell: a has seen 1 "),
        (backbone("a", CLASSES, 0.3), "There are too few classes to tell: a has seen 40 "),
        (backbone("a"), "Leakage cannot be measured: no backbone has seen"),
        (backbone("a", None), "Leakage cannot be measured: the pretraining of a is unknown"),
    ],
)
def test_the_sentence_claims_no_more_than_the_interval(first, start):
    assert measured(first, backbone("b"))[1].startswith(start)


def test_notes_name_web_data_and_a_missing_control():
    backbones = backbone("a", CLASSES[:20]), backbone("b", lineage=["web"])
    web, control = notes_on(backbones, measured(*backbones)[0])
    assert "pretraining of b has no class list" in web
    assert "no control" in control


def test_shuffled_labels_give_few_false_alarms_even_with_a_leak():
    (contrast,), _ = measured(backbone("a", CLASSES[:25], 0.1, 0.05), backbone("b"), shuffles=400)
    assert 0.02 < contrast.false_alarms < 0.08


def test_items_of_one_source_are_resampled_together():
    ap, of_class = [np.tile([0.0, 1.0], 20).repeat(10)], {"a": np.arange(400)}
    together = map_replicates(ap, of_class, [str(n // 10) for n in range(400)]).std()
    apart = map_replicates(ap, of_class, list(map(str, range(400)))).std()
    assert (together, apart) == pytest.approx((0.5 / 40**0.5, 0.5 / 400**0.5), rel=0.15)
