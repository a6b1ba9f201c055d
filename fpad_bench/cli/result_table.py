"""Results, for the terminal."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import TYPE_CHECKING

from fpad_bench.cli.shared import print_json, print_table
from fpad_bench.common.errors import examples
from fpad_bench.common.progress import note

if TYPE_CHECKING:
    from fpad_bench.report.boards.standings import Standings
    from fpad_bench.results.result import Result, Run
    from fpad_bench.runs.estimate import RunEstimate

_MOST_METRICS = 3


def print_run(result: "Result", path: Path, *, as_json: bool) -> None:
    from fpad_bench.results.files import published_counterpart
    from fpad_bench.results.summary import heading_lines, score_rows

    if as_json:
        print_json(result)
    else:
        print(*heading_lines(result), "", sep="\n")
        rows = score_rows(result)
        if known := published_counterpart(result):
            rows |= {f"published {name}": row for name, row in score_rows(known).items()}
        print_table(
            ["mAP in %", *rows[result.rules.metrics[0]]],
            ([name, *map(_percent, row.values())] for name, row in rows.items()),
        )
        if known and abs(known.score - result.score) >= 0.0005:
            print("\nLearned methods differ a little between machines: see docs/results.md.")
    note(f"Saved {path}")


def print_family(runs: "Sequence[Run]", *, as_json: bool) -> None:
    from fpad_bench.results.files import published_counterpart
    from fpad_bench.results.summary import heading_lines, leakage_lines, score_columns

    results = [run.result for run in runs]
    if as_json:
        print_json(results)
    else:
        first, features, *_ = heading_lines(results[0])
        print(first, f"  and the same on {len(results) - 1} more splits", features, "", sep="\n")
        kind = results[0].rules.metrics[0]
        scores = [score_columns(result.metrics[kind]) for result in results]
        rows = [
            [result.split.name, *map(_percent, own.values()), result.leakage.label]
            for result, own in zip(results, scores, strict=True)
        ]
        rows.append(["mean ± sd", *_spread(scores), ""])
        if all(counterparts := [published_counterpart(result) for result in results]):
            published = [score_columns(known.metrics[kind]) for known in counterparts if known]
            rows.append(["published", *_spread(published), ""])
        print_table([f"{kind} mAP in %", *scores[0], "leakage"], rows)
        splits: dict[str, list[str]] = {}
        for result in results:
            for line in leakage_lines(result):
                splits.setdefault(line, []).append(result.split.name)
        for line, names in splits.items():
            print(f"\n{examples(names, 3)}: {line}")
    note(f"Saved {len(runs)} results in {runs[0].path.parents[1]}")


def print_boards(boards: "Sequence[Standings]") -> None:
    from fpad_bench.report.tables import Score, shown

    for board in boards:
        if board.for_reference:
            print(f"For reference, and not ranked with yours: {board.title}")
        else:
            print(board.title)
        headings = list(board.rows[0].scores)[:_MOST_METRICS]
        rows = [
            [
                "" if board.for_reference else row.rank or "-",
                f"{row.method} <" if row.yours else row.method,
                *(shown(one and Score(one.value, one.sd)) for one in map(row.scores.get, headings)),
                shown(row.minus_leader),
                row.leakage,
                "; ".join(row.notes),
            ]
            for row in board.rows
        ]
        print_table(["rank", "method", *headings, "difference from best", "leakage", "note"], rows)
        print()
    print(
        "< marks your row. Scores are in %, ± the standard deviation over the splits (or over the\n"
        "seeds, if there is one split). Brackets hold the 95% interval of a difference."
    )


def print_estimates(estimates: "Sequence[RunEstimate]", *, as_json: bool) -> None:
    if as_json:
        print_json(estimates)
        return
    rows = [
        [
            f"{one.split}, {one.shots}-shot, seed {one.seed}",
            *(f"{count:,}" for count in (one.episodes, one.answered, one.calls)),
            "not declared" if one.frames is None else f"{one.frames:,}",
            f"{one.query_seconds / 3600:,.1f}",
        ]
        for one in estimates
    ]
    headings = ["episodes", "answered", "calls left", "frames left", "hours of video left"]
    print_table(["run", *headings], rows)
    print(
        f"\nIn all: {sum(one.calls for one in estimates):,} call(s) left. This dry run made none."
    )
    if not all(one.resumes for one in estimates):
        print("This method's answers are not kept, so a stopped run starts again.")


def _spread(scores: list[dict[str, float]]) -> list[str]:
    columns = zip(*(own.values() for own in scores), strict=True)
    return [f"{_percent(mean(column))} ± {_percent(stdev(column))}" for column in columns]


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
