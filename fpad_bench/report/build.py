"""Results in, a folder of tables, figures and the leaderboard out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable
from fpad_bench.common.progress import note, with_progress
from fpad_bench.report.canvas import figure_files
from fpad_bench.report.contents import Contents, contents_of
from fpad_bench.report.folder import PAGE, manifest_of, write_report
from fpad_bench.report.page.links import Links
from fpad_bench.report.page.render import page
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.table_formats import table_files
from fpad_bench.results.checks import refuse_faulty
from fpad_bench.results.files import Places, find_runs, published_runs
from fpad_bench.results.result import Run


class Report(msgspec.Struct):
    """`results` counts the user's, and `published` those that came with the package."""

    page: str
    results: int
    tables: list[str]
    figures: list[str]
    notes: list[str]
    published: int = 0


class Sources(NamedTuple):
    own: list[Run]
    published: list[Run]


def make_report(
    results: Places,
    out: str | Path,
    *,
    published: bool = False,
    methods: Sequence[str] | Mapping[str, str] = (),
    metrics: Sequence[str] = (),
    splits: Sequence[str] = (),
    shots: Sequence[int] = (),
) -> Report:
    """Write the leaderboard, tables and figures of some results.

    Args:
        results: Result files, or folders that hold them. It may be `[]` with `published`.
        out: The report's folder. An earlier report there is replaced, and no other file.
        published: Add the results that come with the package, and mark the user's among them.
        methods: The methods for a paper's tables and figures, in order. A mapping also renames
            them, as does `"dense=Ours"`. The boards always hold every method.
        metrics: The metrics to show, such as `"pooled"`, `"episode@0.7"` or `"pooled@0.3:0.7"`.
            The figures show the first. By default, the track decides.
        splits: The splits, or families of splits, for a paper's tables and figures, in order.
        shots: The numbers of shots for a paper's tables and figures, in order.

    Returns:
        The page's path, and the names of the tables and figures.
    """
    if isinstance(methods, Mapping):
        methods = [f"{label}={name}" for label, name in methods.items()]
    chosen = {"methods": methods, "metrics": metrics, "splits": splits, "shots": shots}
    selection = _selection(chosen)
    sources, out = gather(results, published), Path(out).expanduser()
    refuse_faulty([*sources.published, *sources.own])
    contents = contents_from(sources, selection)
    check_writable(out)
    files = files_of(contents, sources, out)
    write_report(out, files, manifest_of(files, published, selection))
    for text in contents.notes:
        note(text)
    tables = [one.table.name for one in contents.exhibits if one.table.rows]
    figures = [one.table.name for one in contents.exhibits if one.draw]
    own, theirs = map(len, sources)
    return Report(str(out / PAGE), own, tables, figures, contents.notes, theirs)


def _selection(chosen: Mapping[str, Any]) -> Selection:
    """One value stands for a list of it, and NumPy's numbers for Python's."""
    lists = {name: np.atleast_1d(given).tolist() for name, given in chosen.items()}
    try:
        return msgspec.convert(lists, Selection)
    except msgspec.ValidationError as error:
        raise UserError(f"{error}.") from error


def gather(results: Places, published: bool) -> Sources:
    """A copy of a published result is that result, and not a rerun of it."""
    places = [results] if isinstance(results, str | Path) else list(results)
    if not published:
        if not places:
            raise UserError("Give result files or folders, or --published.")
        return Sources(find_runs(places), [])
    places = [one for one in places if not _is_empty(Path(one).expanduser())]
    given = find_runs(places) if places else []
    theirs = {(run.result.id, run.result.created): run for run in published_runs()}
    own = []
    for run in given:
        twin = theirs.get((run.result.id, run.result.created))
        if not twin or twin.result != run.result:
            own.append(run)
    return Sources(own, list(theirs.values()))


def _is_empty(place: Path) -> bool:
    return place.is_dir() and not any(place.rglob("*.json"))


def contents_from(sources: Sources, selection: Selection) -> Contents:
    published = {run.path for run in sources.published}
    return contents_of([*sources.published, *sources.own], published, selection)


def files_of(contents: Contents, sources: Sources, out: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for table, draw, *_ in with_progress(contents.exhibits, "Drawing"):
        if table.rows:
            files |= table_files(table)
        if draw:
            files |= figure_files(table.name, draw, contents.styles)
    links = Links(out, {run.path for run in sources.published})
    files[PAGE] = page(contents, links, files)
    return files | links.copies
