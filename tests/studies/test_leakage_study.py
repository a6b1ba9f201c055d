from fpad_bench.studies.planted_leak import pretraining_classes

NOVEL = ["Advancing", "Blinking", "Circling", "Dancing", "Dripping", "Fading", "Rising", "Swimming"]


def test_the_arms_differ_only_in_the_novel_classes():
    seen, unseen = (pretraining_classes(NOVEL, seen, 0) for seen in (8, 0))
    assert len(seen) == len(unseen) == 12
    assert {*seen} - {*unseen} == {*NOVEL}
    assert unseen != pretraining_classes(NOVEL, 0, 1)
