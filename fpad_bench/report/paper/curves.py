"""What methods logged as they trained, from the `.training.csv` of their results."""

import io
from collections.abc import Mapping

import pandas as pd

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.report.boards.board import Board
from fpad_bench.report.canvas import COLUMN_WIDTH, TEXT_WIDTH, Canvas, short
from fpad_bench.results.result import Run

_MOST_PANELS, _PANELS_A_LINE = 12, 3
_MOST_MARKED_POINTS = 30


def logs_of(board: Board) -> dict[str, pd.DataFrame]:
    """For each of the paper's methods, the log of its first run on the board that has one."""
    logs = {}
    for row in (row for row in board.rows if row.entry in board.experiment.main_entries):
        runs = row.entry.runs | row.entry.reruns
        found = (log for key in sorted(row.keys) if (log := _log_of(runs[key])) is not None)
        if (first := next(found, None)) is not None:
            logs[row.entry.label] = first
    return logs


def _log_of(run: Run) -> pd.DataFrame | None:
    if not (path := run.path.with_suffix(".training.csv")).is_file():
        return None
    try:
        log = pd.read_csv(io.StringIO(read_text(path)), index_col=0)
    except ValueError as error:
        raise UserError(
            f"{path}: not a training log ({error}). Delete it, or run again."
        ) from error
    log = log.select_dtypes("number").dropna(axis=1, how="all")
    return None if log.empty else log


def curves(logs: Mapping[str, pd.DataFrame], canvas: Canvas) -> None:
    """A panel for each logged value, and in it a line for each method that logged it."""
    names = list(dict.fromkeys(name for log in logs.values() for name in log))[:_MOST_PANELS]
    across = min(len(names), _PANELS_A_LINE)
    down = -(-len(names) // across)
    canvas.set_size_inches(TEXT_WIDTH if across > 1 else COLUMN_WIDTH, 1.6 * down)
    for place, name in enumerate(names, 1):
        axes = canvas.add_subplot(down, across, place)
        for method, log in logs.items():
            if name in log:
                values, style = log[name].dropna(), canvas.style(method)
                every = max(len(values) // 5, 1) if len(values) > _MOST_MARKED_POINTS else 1
                axes.plot(values.index, values, markevery=every, ms=3, **style)
        axes.set(xlabel="step", ylabel=short(name))
    canvas.method_legend(logs)
