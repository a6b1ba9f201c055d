from fpad_bench.protocol.tracks.track import Track

TRACK = Track(
    name="five-way",
    description="Given example clips of five new classes, find them in an untrimmed video.",
    source='Xu et al., "Revisiting Few-shot Activity Detection with Class Similarity Control" '
    "(F-PAD, 2020)",
    offers="fpad_bench.protocol.episodes:drawn_classes",
    ways=5,
    episodes=1000,
    splits=("randomSplit", "controlled_randomSplit", "paper_11_9"),
)
