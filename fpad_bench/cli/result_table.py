"""One run's result, for the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.cli.shared import print_json, print_table
from fpad_bench.common.errors import examples
from fpad_bench.common.progress import note

if TYPE_CHECKING:
    from fpad_bench.results.result import Result

_SHOWN = (0.3, 0.5, 0.75)


def print_run(result: "Result", path: Path, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        _print_summary(result)
    note(f"Saved {path}")


def _print_summary(result: "Result") -> None:
    episodes, features, leakage = result.episodes, result.features, result.leakage
    kind = "development" if episodes.queries == "training" else "test"
    print(
        f"{result.method.name} on {result.dataset}{' (synthetic)' * result.synthetic}, "
        f"{result.split.name}: {episodes.ways}-way {episodes.shots}-shot, seed {episodes.seed}, "
        f"{episodes.count + episodes.negatives:,} {kind} episodes ({episodes.fingerprint[:12]})"
        + ", self-reported"
        * (result.origin == "self-reported")
    )
    print(f"Features: {features.name} ({features.backbone})" if features else "Features: none")
    detail = examples(leakage.overlapping)
    print(f"Leakage: {leakage.label}" + (f" ({detail})" if detail else ""), end="\n\n")
    print_table(
        ["mAP in %", *(f"@{threshold}" for threshold in _SHOWN), "0.5:0.95"],
        (
            [name, *(f"{100 * value:.1f}" for value in (*map(one.at, _SHOWN), one.average_map))]
            for name, one in (
                ("pooled", result.metrics.pooled),
                ("episode", result.metrics.episode),
            )
        ),
    )
