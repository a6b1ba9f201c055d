"""Results in, a folder of tables, figures and the leaderboard out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable, read_bytes
from fpad_bench.common.progress import note, with_progress
from fpad_bench.report.canvas import figure_files
from fpad_bench.report.contents import Contents, contents_of
from fpad_bench.report.folder import PAGE, manifest_of, write_report
from fpad_bench.report.page.links import Links
from fpad_bench.report.page.render import page
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.scope import Sources, gather, in_scope
from fpad_bench.report.table_formats import table_files
from fpad_bench.results.checks import refuse_faulty
from fpad_bench.results.files import Places


class Report(msgspec.Struct):
    """`results` counts the user's, and `published` those that came with the package."""

    page: str
    results: int
    tables: list[str]
    figures: list[str]
    notes: list[str]
    published: int = 0


def make_report(
    results: Places,
    out: str | Path,
    *,
    published: bool = False,
    benchmarks: Sequence[str] = (),
    everything: bool = False,
    methods: Sequence[str] | Mapping[str, str] = (),
    metrics: Sequence[str] = (),
    splits: Sequence[str] = (),
    shots: Sequence[int] = (),
    significance: bool = False,
) -> Report:
    """Write the leaderboard, tables and figures of some results.

    Args:
        results: Result files, or folders that hold them. It may be `[]` with `published`.
        out: The report's folder. An earlier report there is replaced, and no other file.
        published: Add the published results of the boards that `results` are on. Without
            `results`, add all of them.
        benchmarks: Report only on the benchmarks of these names.
        everything: Add all published results, the studies included.
        methods: The methods for a paper's tables and figures, in order. A mapping also renames
            them, as does `"dense=Ours"`. The boards always hold every method.
        metrics: The metrics to show, such as `"pooled"`, `"episode@0.7"` or `"pooled@0.3:0.7"`.
            The figures show the first. By default, the track decides.
        splits: The splits, or families of splits, for a paper's tables and figures, in order.
        shots: The numbers of shots for a paper's tables and figures, in order.
        significance: In the main table, mark the scores that are significantly below the best.

    Returns:
        The page's path, and the names of the tables and figures.
    """
    if isinstance(methods, Mapping):
        methods = [f"{label}={name}" for label, name in methods.items()]
    chosen = {"methods": methods, "metrics": metrics, "splits": splits, "shots": shots}
    selection = _selection(chosen | {"benchmarks": benchmarks})
    selection = msgspec.structs.replace(selection, significance=significance, everything=everything)
    published = published or everything or bool(selection.benchmarks and not results)
    given, out = gather(results, published), Path(out).expanduser()
    sources = in_scope(given, selection)
    refuse_faulty([*sources.published, *given.own])
    contents = contents_from(sources, selection)
    if left_out := len(given.own) - len(sources.own):
        note(f"{left_out:,} of your results are of no benchmark that you named, so are left out.")
    if published and not sources.published:
        note("No published result is on these boards. --all adds every published board.")
    check_writable(out)
    files = files_of(contents, sources)
    write_report(out, files, manifest_of(files, published, selection))
    for text in contents.notes:
        note(text)
    tables = [one.table.name for one in contents.exhibits if one.table.rows]
    figures = [one.table.name for one in contents.exhibits if one.has_figure]
    own, theirs = len(sources.own), len(sources.published)
    return Report(str(out / PAGE), own, tables, figures, contents.notes, theirs)


def _selection(chosen: Mapping[str, Any]) -> Selection:
    """One value stands for a list of it, and NumPy's numbers for Python's."""
    lists = {name: np.atleast_1d(given).tolist() for name, given in chosen.items()}
    try:
        return msgspec.convert(lists, Selection)
    except msgspec.ValidationError as error:
        raise UserError(f"{error}.") from error


def contents_from(sources: Sources, selection: Selection) -> Contents:
    published = {run.path for run in sources.published}
    return contents_of([*sources.published, *sources.own], published, selection, sources.newest)


def files_of(contents: Contents, sources: Sources) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for exhibit in with_progress(contents.exhibits, "Drawing"):
        table = exhibit.table
        if table.rows:
            files |= table_files(table)
        if exhibit.draw:
            files |= figure_files(table.name, exhibit.draw, contents.styles)
        for suffix in (".png", ".pdf") if exhibit.drawn else ():
            files[f"figures/{table.name}{suffix}"] = read_bytes(Path(f"{exhibit.drawn}{suffix}"))
    links = Links({run.path for run in sources.published})
    files[PAGE] = page(contents, links, files)
    return files | links.copies
