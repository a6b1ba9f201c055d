"""All that can be named in a command. Nothing here loads data or NumPy."""

from pathlib import Path

import msgspec

from fpad_bench.backbones.catalogue import BACKBONES
from fpad_bench.common.locations import data_root
from fpad_bench.data.cards import dataset_names, may_use_shipped
from fpad_bench.data.toy.location import dataset_folder
from fpad_bench.methods.registry import known_methods
from fpad_bench.metrics.kinds import METRICS
from fpad_bench.overlap.vocabularies import vocabulary_names
from fpad_bench.protocol.benchmarks import BENCHMARKS, Benchmark
from fpad_bench.protocol.tracks import TRACKS, Track
from fpad_bench.splits.split import split_names


class Listed(msgspec.Struct):
    """`present` says whether its annotations are at hand, and `shipped` that they come built in."""

    present: bool
    shipped: bool
    splits: list[str]


class Catalogue(msgspec.Struct):
    data_root: str
    datasets: dict[str, Listed]
    tracks: list[Track]
    methods: list[str]
    vocabularies: list[str]
    backbones: dict[str, str]
    benchmarks: list[Benchmark]
    metrics: dict[str, str]


def catalogue(data: str | Path | None = None) -> Catalogue:
    """The names that other calls take: benchmarks, data sets, splits, methods and so on.

    Args:
        data: The data root.
    """
    root, datasets = data_root(data), {}
    for name in dict.fromkeys([*dataset_names(root), "toy"]):
        is_own = (dataset_folder(name, root) / "annotations").exists()
        shipped = may_use_shipped(name, data) and not is_own
        datasets[name] = Listed(is_own or shipped, shipped, split_names(name, root))
    return Catalogue(
        data_root=str(root),
        datasets=datasets,
        tracks=list(TRACKS.values()),
        methods=list(known_methods()),
        vocabularies=vocabulary_names(),
        backbones=BACKBONES,
        benchmarks=list(BENCHMARKS.values()),
        metrics={name: kind.meaning for name, kind in METRICS.items()},
    )
