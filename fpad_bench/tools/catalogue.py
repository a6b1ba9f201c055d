"""All that can be named in a command. Nothing here loads data or NumPy."""

from pathlib import Path

import msgspec

from fpad_bench.backbones.catalogue import BACKBONES
from fpad_bench.common.locations import data_root
from fpad_bench.data.cards import dataset_names
from fpad_bench.data.toy.location import dataset_folder
from fpad_bench.methods.registry import known_methods
from fpad_bench.overlap.vocabularies import vocabulary_names
from fpad_bench.splits.split import split_names


class Listed(msgspec.Struct):
    """`present` says whether the data root has the data set's annotations."""

    present: bool
    splits: list[str]


class Catalogue(msgspec.Struct):
    data_root: str
    datasets: dict[str, Listed]
    methods: list[str]
    vocabularies: list[str]
    backbones: dict[str, str]


def catalogue(data: str | Path | None = None) -> Catalogue:
    root = data_root(data)
    datasets = {
        name: Listed((dataset_folder(name, root) / "annotations").exists(), split_names(name, root))
        for name in dict.fromkeys([*dataset_names(root), "toy"])
    }
    return Catalogue(str(root), datasets, list(known_methods()), vocabulary_names(), BACKBONES)
