"""The leaderboard: one static page that needs no network."""

import io
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2
from PIL import Image

from fpad_bench.common import project
from fpad_bench.metrics.intervals import Estimate
from fpad_bench.metrics.kinds import METRICS
from fpad_bench.protocol.benchmarks import BENCHMARKS
from fpad_bench.protocol.tracks import TRACKS
from fpad_bench.report import tables
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.boards.reported import REPORTED
from fpad_bench.report.boards.tables import DIFFERENCE, SIGNIFICANT, own_notes_on, tags_of
from fpad_bench.report.canvas import PNG_DPI
from fpad_bench.report.contents import Contents, View
from fpad_bench.report.page import details
from fpad_bench.report.page.commands import commands_for, needs_of
from fpad_bench.report.page.links import Links
from fpad_bench.report.page.splits import split_glossary, split_meaning
from fpad_bench.report.sections import Exhibit, Section
from fpad_bench.report.table_formats import WRITERS
from fpad_bench.report.tables import Marked, ReportTable, Score
from fpad_bench.results.conditions import RunKey
from fpad_bench.results.result import Run

_PIXELS_AN_INCH = 150


class Column(NamedTuple):
    """An `extra` column is hidden until the reader asks for it."""

    name: str
    heading: str
    numeric: bool
    extra: bool = False


def page(contents: Contents, links: Links, figures: Mapping[str, bytes]) -> bytes:
    """`figures` are the figures' files, by name."""

    def size(exhibit: Exhibit) -> list[int]:
        picture = Image.open(io.BytesIO(figures[f"figures/{exhibit.table.name}.png"]))
        return [pixels * _PIXELS_AN_INCH // PNG_DPI for pixels in picture.size]

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.tests["score"] = lambda value: isinstance(value, Score | Estimate)
    templates.tests["marked"] = lambda value: isinstance(value, Marked)
    templates.tests["owned"] = owns
    helpers: list[Any] = [tables.shown, tables.percent, tables.uncertainty, size]
    helpers += [details.entry_facts, details.board_facts, details.blind_commands, commands_for]
    helpers += [
        own_notes_on,
        tags_of,
        columns_of,
        sort_value,
        address_of,
        heading_of,
        header_lines,
        owns,
    ]
    helpers += [key_of, needs_of, study_runs, details.leakage_grounds, split_meaning]
    helpers += [links.in_repository]
    templates.filters |= {helper.__name__: helper for helper in helpers}
    templates.globals |= {
        "links": links,
        "tracks": TRACKS,
        "metrics": METRICS,
        "benchmarks": BENCHMARKS,
        "formats": list(WRITERS),
        "reported": [one.table.name for one in REPORTED],
        "repository": project.REPOSITORY,
        "DIFFERENCE": DIFFERENCE,
        "SIGNIFICANT": SIGNIFICANT,
    }
    members = (one for exhibit in contents.exhibits for one in exhibit.members)
    glossary = split_glossary(list(dict.fromkeys(board for board, _ in members)))
    html = templates.get_template("page.html").render(
        contents=contents, glossary=glossary, addresses=benchmark_addresses(contents)
    )
    return html.encode()


def benchmark_addresses(contents: Contents) -> dict[str, str]:
    """The first board of each benchmark that the page has on the published features."""
    found: dict[str, str] = {}
    for view in contents.views:
        if not (view.board and (benchmark := view.board.benchmark)):
            continue
        if benchmark.features in (None, view.board.experiment.features_name):
            found.setdefault(benchmark.name, address_of(view))
    return found


def columns_of(exhibit: Exhibit, view: View) -> list[Column]:
    """Those with values. A table of entries shows its notes and tests within other columns."""
    rows, experiment = exhibit.table.rows, view.experiment
    names = dict.fromkeys(name for row in rows for name in row)
    apart = ("rank", "note", SIGNIFICANT) if exhibit.members else ()
    metrics: dict[str, Metric] = {}
    for board, _ in exhibit.members:
        metrics |= {m.column: m for m in (board.experiment.ranking, *board.experiment.all_metrics)}
    leading = [experiment.ranking, *experiment.metrics] if experiment else list(metrics.values())
    return [
        Column(
            name,
            metrics[name].heading if name in metrics else tables.HEADINGS.get(name, name),
            tables.is_numeric(row.get(name) for row in rows),
            metrics[name] not in leading
            if name in metrics
            else bool(view.board and name == "over"),
        )
        for name in names
        if name not in apart and any(tables.shown(row.get(name)) for row in rows)
    ]


def header_lines(table: ReportTable) -> Iterator[list[tuple[str, int, bool]]]:
    """For each line of a wide table's header: each heading, its span, and if it heads numbers."""
    headings, body = table.grid()
    numeric = dict(zip(headings, map(tables.is_numeric, zip(*body, strict=True)), strict=True))
    for level in range(1, len(headings[0]) + 1):
        groups = (list(own) for _, own in groupby(headings, itemgetter(slice(level))))
        yield [(own[0][level - 1], len(own), numeric[own[0]]) for own in groups]


def study_runs(section: Section) -> dict[str, dict[RunKey, Run]]:
    """The runs of a study, by features and method. `blind` stands once."""
    found: dict[str, dict[RunKey, Run]] = {}
    for one in section.replaces:
        for entry in one.entries:
            name = entry.label if entry.blind else f"{one.features_name}, {entry.label}"
            found.setdefault(name, {}).update(entry.runs)
    return found


def heading_of(exhibit: Exhibit, view: View) -> str:
    """The table's title, without what the view says already."""
    title = exhibit.table.title
    if view.experiment and title == view.experiment.title:
        return "Main table" + exhibit.table.name.partition("/table1")[2].replace("_", ", by ")
    title = title.removeprefix(
        f"{view.experiment.title if view.experiment else view.section.title}: "
    )
    title = title.removesuffix(f", {view.board.title}") if view.board else title
    return title if title.startswith("mAP") else title[:1].upper() + title[1:]


def key_of(exhibit: Exhibit, view: View) -> str:
    """Its name in the address. It is the same on every board, so that a sort stays."""
    folder, _, name = exhibit.table.name.rpartition("/")
    if folder and not view.experiment:
        return f"{folder}-{name}"
    if name.startswith("leaderboard_"):
        return "board_class_names" if name.endswith("_class_names") else "board"
    return "classes" if re.match(r"class_ap_\d", name) else name


def sort_value(value: Any) -> str:
    value = value.score if isinstance(value, Marked) else value
    value = getattr(value, "value", value)
    return f"{value:.6g}" if isinstance(value, int | float) else tables.shown(value)


def address_of(view: View) -> str:
    return "#" + urlencode({line: value for line, (value, _) in view.place.items()})


def owns(view: View) -> list[str]:
    """In a report with the published results, the view's entries that hold the user's runs."""
    members = (member for exhibit in view.section.exhibits for member in exhibit.members)
    return list(
        dict.fromkeys(row.entry.label for board, row in members if board.holds_own_runs(row))
    )
