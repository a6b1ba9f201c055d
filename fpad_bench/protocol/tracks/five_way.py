from fpad_bench.protocol.tracks.track import Track

TRACK = Track(
    name="five-way",
    description="Given example clips of five new classes, find them in an untrimmed video.",
    source='Xu et al., "Revisiting Few-shot Activity Detection with Class Similarity Control" '
    "(F-PAD, 2020)",
    ways=5,
    episodes=1000,
    splits=("randomSplit", "controlled_randomSplit", "paper_11_9"),
    development_splits=("dev",),
)
