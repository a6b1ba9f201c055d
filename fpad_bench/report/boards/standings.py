"""Where some runs of a benchmark stand among the published ones, without a page or a figure."""

from collections.abc import Iterator, Sequence

import msgspec

from fpad_bench.metrics.intervals import Estimate
from fpad_bench.protocol.benchmarks import Benchmark
from fpad_bench.report.boards.board import Board, Row, board_of
from fpad_bench.report.boards.entries import leakage_status
from fpad_bench.report.boards.experiments import experiments_of
from fpad_bench.report.boards.tables import notes_on, own_notes_on
from fpad_bench.report.tables import Score
from fpad_bench.report.words import shots_name
from fpad_bench.results.files import published_runs
from fpad_bench.results.result import Run


class Standing(msgspec.Struct):
    """One row of a board. `scores` are by metric, and the first ranks."""

    rank: int | None
    method: str
    yours: bool
    scores: dict[str, Score | None]
    minus_leader: Estimate | None
    leakage: str
    notes: list[str]


class Standings(msgspec.Struct):
    """Rows that are ranked together. Those `for_reference` are not ranked with the user's."""

    title: str
    shots: int
    for_reference: bool
    rows: list[Standing]


def standings(benchmark: Benchmark, runs: Sequence[Run], others: Sequence[Run]) -> list[Standings]:
    """`others` are the user's runs of other settings of the method, which bear on its rank."""
    published = [
        run
        for run in published_runs(benchmark.dataset)
        if run.result.benchmark == benchmark and not run.result.method.varied_settings
    ]
    paths = {run.path for run in published}
    own = [run for run in (*runs, *others) if run.path not in paths]
    experiments, found = experiments_of([*published, *own], paths), []
    for shots in sorted({run.result.episodes.shots for run in runs}):
        boards = (
            board_of(experiment, shots, benchmark.splits)
            for experiment in experiments
            if any(run.result.episodes.shots == shots for run in experiment.runs)
        )
        groups = [one for board in boards for one in _groups(benchmark, board, runs)]
        found += sorted(groups, key=lambda one: one.for_reference)
    return found


def _groups(benchmark: Benchmark, board: Board, runs: Sequence[Run]) -> Iterator[Standings]:
    experiment, paths = board.experiment, {run.path for run in runs}
    used = experiment.features_name if experiment.features else "no features"

    def is_yours(row: Row) -> bool:
        held = (*row.entry.runs.values(), *row.entry.reruns.values())
        return any(run.path in paths for run in held)

    for rows in filter(None, board.groups()):
        leader = next((row for row in rows if row.rank), None)
        parts = [benchmark.name, shots_name(board.shots), used, *experiment.conditions.marks]
        parts += ["methods that read class names"] * board.reads_names(rows[0])
        listed = [
            Standing(
                row.rank,
                row.entry.label,
                is_yours(row),
                {metric.heading: board.score(row, metric) for metric in experiment.metrics},
                row.minus(leader, experiment.ranking) if leader and row is not leader else None,
                leakage_status(row.results),
                [*own_notes_on(board, row), *notes_on(board, row)],
            )
            for row in rows
        ]
        has_yours = any(one.yours for one in listed)
        # `blind` also joins the user's board, and alone it is no board to compare with.
        if has_yours or not all(row.entry.blind for row in rows) or not experiment.features:
            yield Standings(", ".join(parts), board.shots, not has_yours, listed)
