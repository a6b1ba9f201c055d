from fpad_bench.protocol.tracks.track import Track

_ACTIVITYNET = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)

TRACK = Track(
    name="zero-shot",
    description="Given only the names of all new classes, find them in each test video that "
    "holds one.",
    source="Efficient-Prompt (Ju et al., 2022), STALE and T3AL",
    draw="fpad_bench.protocol.episodes:each_query_once",
    ways=None,
    episodes=None,
    shots=(0,),
    seeds=(0,),
    splits=("zero_shot_75_25", "zero_shot_50_50"),
    development_splits=("zero_shot_dev",),
    most_detections=None,
    tiou=(0.3, 0.4, 0.5, 0.6, 0.7),
    tiou_by_dataset={"activitynet12": _ACTIVITYNET, "activitynet13": _ACTIVITYNET},
    beside="thresholds",
)
