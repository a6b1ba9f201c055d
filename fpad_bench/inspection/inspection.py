"""`inspect_result`: one run or two, as tables and as a page."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fpad_bench.common.errors import UserError
from fpad_bench.inspection import curves, tables
from fpad_bench.inspection.frames import VIDEOS_WITH_FRAMES, footage_of
from fpad_bench.inspection.judged import Judged, judge
from fpad_bench.inspection.page import page_path, write_page
from fpad_bench.results.result import Result, Run


@dataclass(frozen=True, repr=False)
class Inspection:
    """What `inspect_result` found. Each table's column `run` holds a key of `results`.

    Scores are fractions. docs/inspect.md describes the columns.
    """

    results: dict[str, Result]
    errors: pd.DataFrame
    profile: pd.DataFrame
    by_length: pd.DataFrame
    by_count: pd.DataFrame
    classes: pd.DataFrame
    curves: pd.DataFrame
    episodes: pd.DataFrame
    detections: pd.DataFrame
    instances: pd.DataFrame
    page: Path | None


_TABLES: dict[str, Callable[[Judged], pd.DataFrame]] = {
    "errors": tables.errors,
    "profile": tables.profile,
    "by_length": curves.by_length,
    "by_count": curves.by_count,
    "classes": tables.classes,
    "curves": curves.curves,
    "episodes": tables.episodes,
    "detections": tables.detections,
    "instances": tables.instances,
}


def inspect_result(
    result: str | Path | Run,
    other: str | Path | Run | None = None,
    *,
    out: str | Path | None = None,
    data: str | Path | None = None,
    frames: int = VIDEOS_WITH_FRAMES,
) -> Inspection:
    """Find out where a run's errors are, and what each kind costs.

    Args:
        result: What `run` returned, a result file with its `.npz`, or a folder with one result.
        other: A second run on the same episodes, to compare with.
        out: The folder for the page, `index.html`. Without it, nothing is written.
        data: The data root, where the page's frames come from.
        frames: How many videos the page shows frames of; those of the worst episodes go first.
    """
    if frames < 0:
        raise UserError(f"frames must be 0 or more, not {frames}.")
    runs = judge(result) if other is None else judge(result, other)
    page = None if out is None else page_path(Path(out).expanduser())
    made = {name: _of_each(runs, table) for name, table in _TABLES.items()}
    if page:
        worst_first = made["episodes"].video.unique().tolist()
        write_page(page, runs, made, footage_of([*runs.values()], worst_first[:frames], data))
    return Inspection({name: run.result for name, run in runs.items()}, **made, page=page)


def _of_each(runs: dict[str, Judged], table_of: Callable[[Judged], pd.DataFrame]) -> pd.DataFrame:
    parts = [table_of(run) for run in runs.values()]
    for number, part in enumerate(parts):
        part.insert(0, "run", pd.Categorical.from_codes([number], [*runs]).repeat(len(part)))
    return pd.concat(parts, ignore_index=True)
