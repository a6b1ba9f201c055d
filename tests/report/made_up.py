"""Results of made-up methods on made-up videos, through the real episodes and scoring."""

from functools import cache

import numpy as np
from msgspec import to_builtins
from msgspec.structs import asdict, replace

from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import digest, key
from fpad_bench.data.records import Instance, Video
from fpad_bench.metrics.episodes import Predictions
from fpad_bench.metrics.segments import Segments
from fpad_bench.protocol.episodes import EpisodeSpec, episodes_for
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.protocol.tracks import find_track
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import Record, save_record
from fpad_bench.results.result import (
    EpisodeInfo,
    Features,
    MethodInfo,
    Result,
    Run,
    SplitInfo,
    TrainingInfo,
    id_of,
)
from fpad_bench.splits.split import load_split, published_files

CONFIG = {"adaptation_weight": 0.5, "proposal_threshold": 0.05}


@cache
def _split(name):
    """A published split of THUMOS14, or else 6 novel classes of its 20."""
    is_published = name in published_files("thumos14")
    split = load_split("thumos14", name if is_published else "randomSplit1")
    if is_published:
        return SplitInfo(name=name, hash=split.hash, base=split.base, novel=split.novel)
    classes = sorted([*split.base, *split.novel], key=lambda one: key(name, one))
    return SplitInfo(name=name, hash=name, base=sorted(classes[6:]), novel=sorted(classes[:6]))


@cache
def _videos(subset):
    split, videos = _split("randomSplit1"), {}
    classes = sorted([*split.base, *split.novel])
    for number in range(160):
        spans = [Instance(10.0 * n + 2, 10.0 * n + 7, classes[number % 20]) for n in range(2)]
        videos[f"{subset}{number}"] = Video(f"{subset}{number}", subset, 30.0, tuple(spans))
    return videos


@cache
def _episodes(split, spec, missing):
    at_hand = dict(list(_videos("test").items())[missing:])
    return episodes_for(spec, _split(split).novel, at_hand, _videos("training"), _split(split).base)


def save_result(
    folder,
    name,
    skill=1.0,
    *,
    track=None,
    split="randomSplit1",
    shots=1,
    seed=0,
    changed=None,
    method=None,
    features="plain",
    lineage="list",
    seen=0,
    missing=0,
    queries="test",
    base_data="",
    **fields,
):
    """Without a `track`, 120 five-way episodes, which are custom.

    `skill` lifts the scores of right detections, and `seen` novel classes overlap. `method` and
    `fields` replace fields of the MethodInfo and of the Result.
    """
    rules = find_track(track or "five-way")
    counts = {"ways": rules.ways or 1, "count": (rules.episodes or 1) if track else 120}
    spec = EpisodeSpec(
        track=rules.name,
        shots=0 if rules.is_zero_shot else shots,
        seed=seed,
        queries=queries,
        negatives=rules.negatives,
        **counts,
    )
    episodes, novel = _episodes(split, spec, missing), _split(split).novel
    inputs = digest(
        [name, skill, split, shots, seed, changed, method, features, missing, to_builtins(fields)]
    )
    record = Record.of(episodes, _detect(episodes, skill, int(inputs[:8], 16)))
    relations = {one: "same" if place < seen else "none" for place, one in enumerate(novel)}
    base_relations = dict.fromkeys(novel, "none") | {novel[0]: "related"}
    described = {"revision": 1, "address": name, "description": f"What {name} does."}
    info = MethodInfo(name=name, settings=CONFIG | (changed or {}), changed_settings=changed or {})
    content = digest([features, missing])
    result = Result(
        protocol_version=1,
        id="",
        inputs_hash=inputs,
        origin="harness",
        created="2027-01-01T00:00:00+00:00",
        dataset="thumos14",
        synthetic=True,
        method=replace(info, **described | (method or {})),
        split=_split(split),
        episodes=EpisodeInfo(
            **asdict(episodes.spec), fingerprint=episodes.fingerprint, missing_videos=missing
        ),
        features=None
        if name == "blind"
        else Features(
            name=features, backbone="net", pretrained_on=[lineage], width=8, hash=content
        ),
        leakage=Leakage(
            "unknown",
            relations={} if lineage == "unknown" else relations,
            base_relations=base_relations,
            reviewed=[lineage],
        ),
        training=TrainingInfo(hash=digest([split, base_data]), instances=100),
        versions={},
        times=None,
        **assess(record, rules.ranking_tiou("thumos14"), rules.metrics[0])._asdict(),
    )
    result = replace(result, leakage=result.derived_leakage(), **fields)
    result = replace(result, id=id_of(result))
    run = Run(result, folder / f"made-{spec.shots}shot-seed{seed}-{result.id[:12]}.json")
    save_record(run.path, record)
    write_json(run.path, run.result)
    return run


def _detect(episodes, skill, seed):
    """Each instance once as it is, a little off, and twice with another label or place."""
    random, truth, ways = np.random.default_rng(seed), episodes.truth, episodes.spec.ways
    count = len(truth.video)
    right = truth._replace(end=truth.end + random.exponential(2, count))
    if ways > 1:
        wrong = truth._replace(label=(truth.label + random.integers(1, ways, count)) % ways)
    else:
        wrong = truth._replace(video=truth.video + episodes.spec.count)
    moved = truth._replace(start=truth.start + 17, end=truth.end + 17)
    found = Segments(*map(np.concatenate, zip(right, wrong, moved, strict=True)))
    return Predictions(found, random.normal(np.repeat([skill, 0, 0], count)))
