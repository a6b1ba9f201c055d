"""`list`: the names that other commands take."""

import argparse
import textwrap
from collections.abc import Iterable
from itertools import groupby

from fpad_bench.cli.shared import add_data, add_json, print_json
from fpad_bench.listing import Listed, catalogue
from fpad_bench.splits.families import family_of
from fpad_bench.splits.split import published_files


def configure(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    found = catalogue(args.data)
    if args.json:
        print_json(found)
        return
    print("Benchmarks, for `run --benchmark`")
    width = max(len(one.name) for one in found.benchmarks)
    for benchmark in found.benchmarks:
        print(f"  {benchmark.name:<{width}}  {benchmark.description}")
    print(f"\nData sets in {found.data_root}, and their splits")
    for name, listed in found.datasets.items():
        print(f"  {name}{_state(name, listed)}")
        families = _by_family(name, listed.splits)
        if families or listed.present:
            _print_names(families or ["no splits yet: see `splits make`"], indent=4)
    print("\nTracks, for `run --track`")
    for track in found.tracks:
        print(f"  {track.name}")
        _print_names([f"{track.description} Splits: {', '.join(track.splits)}."], indent=4)
    print("\nMetrics")
    for name, meaning in found.metrics.items():
        print(f"  `{name}` {meaning}")
    print("\nMethods, for `run --model`")
    _print_names(found.methods)
    print("\nVocabularies: the class lists of pretraining sets")
    _print_names(found.vocabularies)
    print("\nBackbones, for `--backbone`")
    for name, meaning in found.backbones.items():
        print(f"  {name:<13}{meaning}")


def _state(name: str, listed: Listed) -> str:
    if name == "toy":
        return " (synthetic)" if listed.present else " (synthetic, drawn on first use)"
    if listed.shipped:
        return " (shipped, with the features `reference`)"
    return "" if listed.present else " (not downloaded)"


def _by_family(dataset: str, splits: list[str]) -> list[str]:
    """A long family is shown by its first and last split."""
    published = published_files(dataset)
    groups = groupby(splits, lambda name: (family_of(name), name in published))
    families = [list(members) for _, members in groups]
    return [f"{one[0]} to {one[-1]}" if len(one) > 3 else ", ".join(one) for one in families]


def _print_names(names: Iterable[str], indent: int = 2) -> None:
    lines = textwrap.wrap(", ".join(names), 96, break_on_hyphens=False)
    print("\n".join(" " * indent + line for line in lines))
