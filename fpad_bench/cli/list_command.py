"""`list`: the names that other commands take."""

import argparse
import textwrap
from collections.abc import Iterable

from fpad_bench.cli.shared import add_data, add_json, print_json
from fpad_bench.tools.catalogue import catalogue


def configure(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    found = catalogue(args.data)
    if args.json:
        print_json(found)
        return
    print(f"Data sets in {found.data_root}, and their splits")
    for name, listed in found.datasets.items():
        absent = " (synthetic, drawn on first use)" if name == "toy" else " (not downloaded)"
        print(f"  {name}{'' if listed.present else absent}")
        _print_names(listed.splits or ["no splits yet: see `splits make`"], indent=4)
    print("\nMethods")
    _print_names(found.methods)
    print("\nVocabularies")
    _print_names(found.vocabularies)
    print("\nBackbones")
    for name, meaning in found.backbones.items():
        print(f"  {name:<13}{meaning}")


def _print_names(names: Iterable[str], indent: int = 2) -> None:
    lines = textwrap.wrap(", ".join(names), 96, break_on_hyphens=False)
    print("\n".join(" " * indent + line for line in lines))
