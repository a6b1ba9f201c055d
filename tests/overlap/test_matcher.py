import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpad_bench.overlap.matcher.cached import closest_classes, nearest_classes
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
        ("mowin the lawn", "same", "mowing lawn"),
        ("brushing teath", "same", "brushing teeth"),
        ("flicking thru the morning paper", "same", "reading newspaper"),
        ("QB throws a spiral to the receiver", "broader", "passing American football (in game)"),
        ("two children are dancing", "broader", "tango dancing"),
        ("students swim in the lake", "broader", "swimming backstroke"),
        ("sitting next to the piano", "related", "playing piano"),
        ("dying hair", "same", "dyeing hair"),
        ("Polishing shoes", "same", "shining shoes"),
        ("Tango", "same", "tango dancing"),
        ("FrisbeeCatch", "same", "catching or throwing frisbee"),
        ("篮球", "same", "篮球"),
        ("BasketballDunk", "narrower", "basketball"),
        ("CricketBowling", "narrower", "playing cricket"),
        ("Sumo", "narrower", "wrestling"),
        ("Layup", "narrower", "basketball"),
        ("Roof shingle removal", "same", "removing shingles"),
        ("Rappelling", "same", "abseiling"),
        ("Keepy-uppies", "same", "juggling soccer ball"),
        ("Hoovering the carpet", "same", "vacuuming floor"),
        ("ReplaceCarTyre", "narrower", "changing wheel"),
        ("Taking a picture of something", "same", "taking photo"),
        ("A woman is putting her shoes on", "same", "putting on shoes"),
        ("Kickflip", "same", "doing kick flips"),
        ("Kickflip", "narrower", "skateboarding"),
        ("Bridge pose", "narrower", "yoga"),
        ("Holding a vacuum", "narrower", "vacuuming floor"),
        ("Brushing a poodle", "narrower", "grooming dog"),
        ("Wiping dirt off a window", "narrower", "cleaning windows"),
        ("c012 Someone is sneezing in bed", "narrower", "sneezing"),
        ("Pushing a box", "narrower", "Pushing something from left to right"),
        ("Dancing at a wedding", "broader", "tango dancing"),
        ("VolleyballSpiking", "narrower", "Playing beach volleyball"),
        ("CricketBowling", "related", "CricketShot"),
        ("Kickflip", "related", "Ollie"),
        ("Tuning a guitar", "related", "playing guitar"),
        ("HighJump", "related", "decathlon"),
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
        ("BodyContract", "playing cards"),
        ("Bridge", "playing cards"),
        ("Bridge", "yoga"),
        ("Serve", "playing tennis"),
        ("Driving a golf cart", "golf driving"),
        ("Driving a golf cart", "golf"),
        ("Two men play table tennis", "playing tennis"),
        ("Practising cricket bowling", "bowling"),
        ("Drawing water", "drawing"),
        ("Slicing bread", "breading or breadcrumbing"),
        ("Sitting on a bench", "bench pressing"),
        ("Laying a book on the table", "setting table"),
        ("Washing a hair brush", "brushing hair"),
        ("Pulling up a zipper", "pull ups"),
        ("Fixing a vacuum", "vacuuming floor"),
        ("Walking in a hallway", "walking the dog"),
        ("Making a call while eating cake", "making a cake"),
        ("Standing up without crutches", "walking with crutches"),
        ("circling clockwise", "circling anticlockwise"),
    ],
)
def test_a_shared_word_is_no_direct_overlap(name, other):
    assert not judged(name, other).overlaps("direct")


def test_evidence_shows_the_way_through_the_lexicon_or_wordnet():
    evidence = judged("Googly", "playing cricket").matches[0].evidence
    assert evidence == "lexicon: googly > cricket bowling > cricket"
    assert "shudder" in judged("Shivering", "trembling").matches[0].evidence


def test_pictures_of_objects_are_at_most_related():
    names = ["Playing accordion", "Walking the dog", "Playing squash", "Tango"]
    rows = match_classes(names, load_vocabulary("imagenet1k"))
    assert [row.relation for row in rows] == ["related", "related", "none", "none"]


def test_codes_are_not_understood_on_either_side():
    assert judged("Knitting", "yoga").understood
    assert not judged("class 12", "yoga").understood
    assert not judged("Knitting", "n01440764").understood


@pytest.mark.parametrize(
    "names",
    [
        ["Laufen", "Hand waschen", "Hut", "Gitarre spielen", "Rad fahren", "Tag"],
        ["Pain", "Manger", "Laver les mains", "Chanter", "Porter un sac"],
    ],
)
def test_no_name_of_a_foreign_list_passes_as_clean(names):
    english = ["Knitting", "Holding a bag", "Unclogging a sink"]
    assert not any(row.understood for row in match_classes(names, Vocabulary("", tuple(english))))
    assert not any(row.understood for row in match_classes(english, Vocabulary("", tuple(names))))
    assert all(row.understood for row in match_classes(english, Vocabulary("", ("yoga",))))


def test_an_overlap_counts_in_a_foreign_list():
    rows = match_classes(["Tennis", "Laufen", "Angeln"], Vocabulary("", ("playing tennis",)))
    assert [row.understood for row in rows] == [True, False, False]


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


@pytest.mark.parametrize(
    ("name", "closest"),
    [
        ("Plataform diving", "Springboard diving"),
        ("Rope skipping", "Hula hoop"),
        ("Playing violin", "Playing guitarra"),
        ("Ping-pong", "Playing badminton"),
    ],
)
def test_the_closest_class_in_activitynet_is_sensible(name, closest):
    others = [other for other in load_vocabulary("activitynet13").classes if other != name]
    assert closest_classes([name], others)[0].name == closest


def test_doubt_puts_unread_names_first_and_stated_overlaps_last():
    names = ["Zähne putzen", "Grating cheese", "Playing darts", "Rappelling"]
    rows = nearest_classes(names, Vocabulary("", ("abseiling", "making cheese", "yoga")), 2)
    assert [row.doubt for row in rows] == sorted({row.doubt for row in rows}, reverse=True)
    assert rows[1].classes[0].name == "making cheese"
    assert [match.relation for match in rows[3].classes] == ["same", "none"]


WORDS = st.sampled_from(["or", "(", ")", "not", "playing", "in", "the", "up", "3", "golf", "é"])


@settings(max_examples=150)
@given(st.lists(WORDS | st.text(max_size=9), max_size=7).map(" ".join))
def test_any_name_is_the_same_as_itself(name):
    [row] = match_classes([name], Vocabulary("test", ("playing golf", name)))
    assert row.relation == "same"
