import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpad_bench.overlap.matcher.cached import closest_classes
from fpad_bench.overlap.matcher.match import match_classes
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary


def judged(name, other):
    return match_classes([name], Vocabulary("test", (other,)))[0]


@pytest.mark.parametrize(
    ("name", "relation", "other"),
    [
        ("BlowDryHair", "same", "Blow-drying hair"),
        ("brush_hair", "same", "Hair brushing"),
        ("Doing fencing", "same", "fencing (sport)"),
        ("Playing flauta", "same", "flute playing"),
        ("Shotput", "same", "shot put"),
        ("Skijet", "same", "jetskiing"),
        ("Biking", "same", "riding a bike"),
        ("Ping-pong", "same", "table tennis"),
        ("Weeping", "same", "crying"),
        ("Clapping", "same", "applauding"),
        ("JumpRope", "same", "Rope skipping"),
        ("Plataform diving", "same", "platform diving"),
        ("Mooping floor", "same", "mopping floor"),
        ("Capoiera", "same", "capoeira"),
        ("dying hair", "same", "dyeing hair"),
        ("Polishing shoes", "same", "shining shoes"),
        ("Tango", "same", "tango dancing"),
        ("FrisbeeCatch", "same", "catching or throwing frisbee"),
        ("篮球", "same", "篮球"),
        ("BasketballDunk", "narrower", "basketball"),
        ("CricketBowling", "narrower", "playing cricket"),
        ("Sumo", "narrower", "wrestling"),
        ("Layup", "narrower", "basketball"),
        ("Roof shingle removal", "narrower", "removing shingles"),
        ("Making an omelette", "narrower", "cooking egg"),
        ("Diving", "broader", "springboard diving"),
        ("Putting on makeup", "broader", "putting on lipstick"),
        ("CuttingInKitchen", "broader", "cutting pineapple"),
        ("Playing water polo", "related", "polo"),
        ("Fixing bicycle", "related", "bicycle"),
        ("HighJump", "related", "long jump"),
        ("CricketBowling", "none", "bowling"),
        ("Playing piano", "none", "playing tennis"),
        ("Curling", "none", "curling hair"),
        ("Fencing", "none", "painting fence"),
        ("Hammering", "none", "hammer throw"),
        ("FrontCrawl", "none", "crawling baby"),
        ("playing recorder", "none", "recording music"),
        ("Washing dishes", "none", "washing hands"),
        ("PlayingTabla", "none", "setting table"),
    ],
)
def test_relation_and_its_converse(name, relation, other):
    assert judged(name, other).relation == relation
    converse = {"narrower": "broader", "broader": "narrower"}.get(relation, relation)
    assert judged(other, name).relation == converse


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Playing pool", "cleaning pool"),
        ("TableTennisShot", "playing tennis"),
        ("Ping-pong", "playing tennis"),
        ("Running", "working"),
        ("PoleVault", "vault (gymnastics)"),
        ("Hand washing clothes", "washing hands"),
        ("skiing slalom", "skiing (not slalom or crosscountry)"),
        ("circling clockwise", "circling anticlockwise"),
    ],
)
def test_a_shared_word_is_no_direct_overlap(name, other):
    assert not judged(name, other).overlaps("direct")


def test_evidence_names_the_synsets():
    assert "table_tennis.n.01" in judged("Ping-pong", "table tennis").matches[0].evidence
    assert "sumo.n.01 > wrestling.n.02" in judged("Sumo", "wrestling").matches[0].evidence


def test_pictures_of_objects_are_at_most_related():
    names = ["Playing accordion", "Walking the dog", "Playing squash", "Tango"]
    rows = match_classes(names, load_vocabulary("imagenet1k"))
    assert [row.relation for row in rows] == ["related", "related", "none", "none"]


def test_codes_are_not_understood_on_either_side():
    assert judged("Knitting", "yoga").understood
    assert not judged("class 12", "yoga").understood
    assert not judged("Knitting", "n01440764").understood


def test_a_pair_is_judged_the_same_in_any_list():
    kinetics = load_vocabulary("kinetics400")
    for row in match_classes(load_vocabulary("thumos14").classes, kinetics):
        for match in row.matches:
            assert judged(row.name, match.name).matches == (match,)


def test_every_class_has_a_closest_one():
    others = ["Playing violin", "Long jump", "Washing hands"]
    closest = closest_classes(["High jump", "Playing piano"], others)
    assert [(one.name, one.relation) for one in closest] == [
        ("Long jump", "related"),
        ("Playing violin", "none"),
    ]


WORDS = st.sampled_from(["or", "(", ")", "not", "playing", "in", "the", "up", "3", "golf", "é"])


@settings(max_examples=150)
@given(st.lists(WORDS | st.text(max_size=9), max_size=7).map(" ".join))
def test_any_name_is_the_same_as_itself(name):
    [row] = match_classes([name], Vocabulary("test", ("playing golf", name)))
    assert row.relation == "same"
