"""Facts about THUMOS14 that its annotation files leave out or give in different ways."""

from fpad_bench.data.records import Video

TRAINING_PREFIX = "video_validation_"
TEST_PREFIX = "video_test_"
# Wrongly annotated, or left with nothing but Ambiguous.
EXCLUDED = frozenset({"video_test_0000270", "video_test_0001292", "video_test_0001496"})

# The evaluation kit numbers the classes as UCF101 does.
CLASS_NUMBERS = {
    7: "BaseballPitch",
    9: "BasketballDunk",
    12: "Billiards",
    21: "CleanAndJerk",
    22: "CliffDiving",
    23: "CricketBowling",
    24: "CricketShot",
    26: "Diving",
    31: "FrisbeeCatch",
    33: "GolfSwing",
    36: "HammerThrow",
    40: "HighJump",
    45: "JavelinThrow",
    51: "LongJump",
    68: "PoleVault",
    79: "Shotput",
    85: "SoccerPenalty",
    92: "TennisSwing",
    93: "ThrowDiscus",
    97: "VolleyballSpiking",
}

# The publisher's files give no durations. These videos have instances that start past their end.
_DURATIONS = {
    "video_test_0000814": 181.24,
    "video_test_0001081": 117.24000000000001,
    "video_validation_0000364": 112.64,
    "video_validation_0000856": 83.15,
}
_USUAL_FPS = 30.0
_OTHER_FPS = {
    "video_test_0000273": 29.97,
    "video_test_0000379": 29.97,
    "video_test_0000591": 29.97,
    "video_test_0000716": 29.97,
    "video_test_0000793": 29.97,
    "video_test_0000950": 25.0,
    "video_test_0001058": 25.0,
    "video_test_0001075": 29.97,
    "video_test_0001164": 29.97,
    "video_test_0001195": 25.0,
    "video_test_0001207": 24.0,
    "video_test_0001235": 29.97,
    "video_test_0001255": 25.0,
    "video_test_0001281": 29.97,
    "video_test_0001369": 29.97,
    "video_test_0001459": 25.0,
    "video_test_0001495": 29.97,
    "video_validation_0000209": 29.97,
    "video_validation_0000311": 25.0,
    "video_validation_0000314": 29.97,
    "video_validation_0000363": 29.97,
    "video_validation_0000369": 29.97,
    "video_validation_0000411": 24.0,
    "video_validation_0000413": 25.0,
    "video_validation_0000419": 25.0,
    "video_validation_0000420": 25.0,
    "video_validation_0000484": 25.0,
    "video_validation_0000666": 25.0,
    "video_validation_0000902": 29.97,
    "video_validation_0000903": 29.97,
    "video_validation_0000947": 29.97,
}


def subset_of(video_id: str) -> str | None:
    """THUMOS14 and MultiTHUMOS train on the videos that are named validation."""
    if video_id.startswith(TRAINING_PREFIX):
        return "training"
    return "test" if video_id.startswith(TEST_PREFIX) else None


def completed(video: Video) -> Video:
    """With the facts that make every dialect give the same truth and the same time grid."""
    return video._replace(
        duration=video.duration or _DURATIONS.get(video.id),
        fps=video.fps or _OTHER_FPS.get(video.id, _USUAL_FPS),
    )
