from fpad_bench.protocol.tracks.track import Track

TRACK = Track(
    name="one-way",
    description="Given example clips of one new class, find it in an untrimmed video. "
    "Four videos in five do not hold it.",
    source="Common action localization (Yang et al., 2020) and FS-QAT (Nag et al., 2021)",
    offers="fpad_bench.protocol.episodes:drawn_classes",
    ways=1,
    episodes=1000,
    negatives=4000,
    splits=("common_action",),
    development_splits=("common_action_dev",),
    metrics=("pooled", "positives"),
)
