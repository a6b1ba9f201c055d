from fpad_bench.protocol.tracks.track import Track

TRACK = Track(
    name="zero-shot",
    description="Given only the names of all new classes, find them in each test video that "
    "holds one.",
    source="Efficient-Prompt (Ju et al., 2022), STALE and T3AL",
    draw="fpad_bench.protocol.episodes:each_query_once",
    offers="fpad_bench.protocol.episodes:all_classes",
    ways=None,
    episodes=None,
    shots=(0,),
    seeds=(0,),
    splits=("zero_shot_75_25", "zero_shot_50_50"),
    development_splits=("zero_shot_dev",),
    most_detections=None,
    metrics=("pooled",),
    tiou=(),
)
