"""`demo`: everything, on the built-in synthetic data."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.cli.shared import add_device, add_json, print_json, print_table
from fpad_bench.common.progress import note

if TYPE_CHECKING:
    from fpad_bench.results.result import Result
    from fpad_bench.studies.demo import Demo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default="fpad_demo",
        metavar="DIR",
        help="where to write (default: fpad_demo)",
    )
    add_device(parser)
    add_json(parser)


def execute(args: argparse.Namespace) -> None:
    from fpad_bench.report.build import make_report
    from fpad_bench.studies.demo import demo

    done = demo(args.out, device=args.device)
    page = Path(make_report([path for _, path in done.runs], done.folder / "report").page)
    if args.json:
        results = [result for result, _ in done.runs]
        summary = {"accuracy": done.accuracy, "overlap": done.overlap, "results": results}
        print_json(summary | {"page": str(page)})
    else:
        _print_summary(done)
        print(f"\nLeaderboard: {page}\nFigures: {page.with_name('figures')}")
    note(f"The backbone, splits, features and results are in {done.folder}")


def _print_summary(done: "Demo") -> None:
    episodes = done.runs[0].result.episodes
    seen = [row for row in done.overlap if row.matches]
    print(f"The toy C3D tells its pretraining classes apart with {done.accuracy:.0%} accuracy.")
    print(f"{len(seen)} of toy's {len(done.overlap)} classes overlap its pretraining classes:\n")
    print_table(
        ["class", "relation", "pretraining class"],
        ([row.name, row.relation, row.matches[0].name] for row in seen),
    )
    print(
        f"\nmAP@0.5 in % on SYNTHETIC data: {episodes.count:,} {episodes.ways}-way "
        f"{episodes.shots}-shot episodes of novel classes\n"
    )
    print_table(
        ["split", "method", "input", "leakage", "pooled", "episode"],
        (_row(result) for result, _ in done.runs),
    )


def _row(result: "Result") -> list[str]:
    features, metrics = result.features, result.metrics
    return [
        result.split.name,
        result.method.name,
        "none" if not features else "features" if features.width else "video",
        result.leakage.label,
        *(f"{100 * one.at(0.5):.1f}" for one in (metrics.pooled, metrics.episode)),
    ]
