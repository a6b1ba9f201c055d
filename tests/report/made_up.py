"""Results of made-up methods on made-up episodes, through the real scoring."""

import msgspec
import numpy as np

from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import digest, key
from fpad_bench.data.records import Instance, Video
from fpad_bench.metrics.episodes import Predictions
from fpad_bench.metrics.segments import Segments
from fpad_bench.protocol.episodes import EpisodeSpec, draw_episodes
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import Record, save_record
from fpad_bench.results.result import EpisodeInfo, Features, MethodInfo, Result, Run, SplitInfo

CLASSES = [f"class {number}" for number in range(12)]
RECIPE = {"adaptation_weight": 0.5, "proposal_threshold": 0.05}


def _videos(subset):
    videos = {}
    for number in range(120):
        spans = [Instance(10.0 * n + 2, 10.0 * n + 7, CLASSES[number % 12]) for n in range(2)]
        videos[f"{subset}{number}"] = Video(f"{subset}{number}", subset, 30.0, tuple(spans))
    return videos


def save_result(
    folder,
    name,
    skill=1.0,
    *,
    split="randomSplit1",
    shots=1,
    seed=0,
    changed=None,
    code="a",
    features="plain",
    seen=0,
    missing=0,
    queries="test",
    **fields,
):
    """`skill` lifts the scores of right detections, and `seen` novel classes overlap."""
    novel = sorted(sorted(CLASSES, key=lambda one: key(split, one))[:6])
    spec = EpisodeSpec(shots=shots, seed=seed, count=120, queries=queries)
    at_hand = dict(list(_videos("test").items())[missing:])
    episodes = draw_episodes(novel, at_hand, _videos("training"), spec)
    run_id = digest([name, skill, split, shots, seed, changed, code, features, missing, queries])
    run_id = digest([run_id, fields])
    record = Record.of(episodes, _detect(episodes.truth, skill, int(run_id[:8], 16)))
    relations = {one: "same" if place < seen else "none" for place, one in enumerate(novel)}
    result = Result(
        protocol_version=1,
        id=run_id,
        origin="harness",
        created="2027-01-01T00:00:00+00:00",
        dataset="thumos14",
        synthetic=True,
        method=MethodInfo(
            name=name,
            settings=RECIPE | (changed or {}),
            changed_settings=changed or {},
            code_hash=code,
        ),
        split=SplitInfo(name=split, hash=split, base=sorted({*CLASSES} - {*novel}), novel=novel),
        episodes=EpisodeInfo(
            **msgspec.structs.asdict(spec), fingerprint=episodes.fingerprint, missing_videos=missing
        ),
        features=None
        if name == "blind"
        else Features(
            name=features, backbone="net", pretrained_on=["list"], hash=digest([features, missing])
        ),
        leakage=Leakage(
            "overlapping" if seen else "controlled",
            None if seen else "strict",
            novel[:seen],
            relations,
            dict.fromkeys(novel, "none") | {novel[0]: "related"},
        ),
        versions={},
        times=None,
        **assess(record)._asdict(),
    )
    run = Run(msgspec.structs.replace(result, **fields), folder / f"{run_id[:12]}.json")
    save_record(run.path, record)
    write_json(run.path, run.result)
    return run


def _detect(truth, skill, seed):
    """Each instance once as it is, a little off, and twice with another label or place."""
    random = np.random.default_rng(seed)
    count = len(truth.video)
    right = truth._replace(end=truth.end + random.exponential(2, count))
    mislabelled = truth._replace(label=(truth.label + random.integers(1, 5, count)) % 5)
    moved = truth._replace(start=truth.start + 17, end=truth.end + 17)
    found = Segments(*map(np.concatenate, zip(right, mislabelled, moved, strict=True)))
    return Predictions(found, random.normal(np.repeat([skill, 0, 0], count)))
