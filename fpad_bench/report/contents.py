"""Which tables and figures a set of results gives, and where each stands on the page."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from fpad_bench.protocol.tracks import CUSTOM, FIVE_WAY
from fpad_bench.report.boards import tables as board_tables
from fpad_bench.report.boards.board import Board, boards_of
from fpad_bench.report.boards.entries import label_of
from fpad_bench.report.boards.experiments import Experiment, experiments_of
from fpad_bench.report.boards.reported import REPORTED
from fpad_bench.report.boards.shared_episodes import shared_episode_table
from fpad_bench.report.canvas import Style, styles_of
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.overview import headline, overview
from fpad_bench.report.leakage.sections import leakage_section, study_sections
from fpad_bench.report.paper import ablations, curves, figures
from fpad_bench.report.paper import tables as paper_tables
from fpad_bench.report.paper.example_figure import timelines
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.sections import Exhibit, Section
from fpad_bench.report.tables import ReportTable
from fpad_bench.report.words import shots_name, slug
from fpad_bench.results.result import Run

#: For each line of the page's menu, the value in the address and the words on the page.
Place = dict[str, tuple[str, str]]


class View(NamedTuple):
    """What the page shows at one time."""

    place: Place
    section: Section
    experiment: Experiment | None = None
    board: Board | None = None


@dataclass
class Contents:
    """With published results, `finding` is what the project found about leakage."""

    views: list[View]
    styles: dict[str, Style]
    notes: list[str]
    finding: str = ""

    @property
    def exhibits(self) -> list[Exhibit]:
        """Each once, though several views may show it."""
        every = (one for view in self.views for one in view.section.exhibits)
        return list({one.table.name: one for one in every}.values())


class _Folders:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, name: str, fallback: str = "") -> str:
        """Some file systems ignore case."""
        stem = slug(name)
        names = chain([stem, stem + fallback], (f"{stem}{fallback}-{n}" for n in count(2)))
        folder = next(name for name in names if name.lower() not in self._taken)
        self._taken.add(folder.lower())
        return folder

    def of(self, experiment: Experiment) -> str:
        conditions = experiment.conditions
        words = [conditions.shortened or conditions.dataset, experiment.features_name]
        marks = {
            conditions.drawn_as: conditions.drawn_as != FIVE_WAY.name,
            "development": conditions.development,
        }
        words += [word for word, applies in marks.items() if applies] + conditions.marks
        return self.new("-".join(words), "-custom" if conditions.track == CUSTOM else "")


def contents_of(
    runs: Sequence[Run],
    published: Collection[Path],
    selection: Selection,
    newest: Mapping[str, int] | None = None,
) -> Contents:
    """`newest` is each method's newest published revision."""
    experiments = experiments_of(runs, published)
    for experiment in experiments:
        experiment.newest = newest or {}
    entries = [entry for experiment in experiments for entry in experiment.entries]
    # The few styles that are left go first to the entries that figures show.
    styles = styles_of(
        e.label for e in sorted(entries, key=lambda e: len(e.method.changed_settings))
    )
    styles |= {name: styles[label] for label, name in selection.apply(experiments).items()}
    studies, folders = study_sections(experiments), _Folders()
    replaced = [experiment for study in studies for experiment in study.replaces]
    boards = {one: boards_of(one) for one in experiments if one not in replaced}
    blind_boards = _take_blind_boards(boards, replaced)

    views = [v for one, own in boards.items() for v in _views(one, own, selection, folders)]
    if blind_boards:
        views.append(_blind_view(blind_boards, folders))
    leading = [overview(studies)] if published else []
    views += _study_views(leading + studies, experiments, folders)
    views.append(View({"track": ("about", "How to read")}, _about()))
    return Contents(views, styles, _notes(experiments), headline() if published else "")


def _take_blind_boards(
    boards: dict[Experiment, list[Board]], replaced: Sequence[Experiment]
) -> list[Board]:
    """Remove the boards that hold only `blind`. Gives those whose runs stand nowhere else."""

    def paths(board: Board) -> set[Path]:
        return {row.entry.runs[key].path for row in board.rows for key in row.keys}

    every = [board for own in boards.values() for board in own]
    sighted = [board for board in every if not all(row.entry.blind for row in board.rows)]
    if not sighted and not replaced:
        return []
    placed = {run.path for one in replaced for run in one.runs}.union(*map(paths, sighted))
    alone = []
    for board in (board for board in every if board not in sighted):
        boards[board.experiment].remove(board)
        if not paths(board) <= placed:
            placed |= paths(board)
            alone.append(board)
    return alone


def _views(
    experiment: Experiment, boards: list[Board], selection: Selection, folders: _Folders
) -> Iterator[View]:
    if not boards:
        return
    conditions = experiment.conditions
    folder = folders.of(experiment)
    dataset = f"{conditions.dataset}-synthetic" if conditions.synthetic else conditions.dataset
    place = {
        "track": (conditions.track, conditions.track.capitalize()),
        "dataset": (dataset, conditions.dataset_name),
        "features": (experiment.features_name, experiment.features_name),
        "episodes": (slug(conditions.short_name.replace(",", "")), conditions.short_name),
    }
    columns = selection.boards(experiment, boards)
    drawn = _board_figures(columns, folder)
    tests = board_tables.comparison_table(boards)
    common = [Exhibit(tests, shown=False).within(folder)] if tests.rows else []
    for board in boards:
        exhibits = _board_exhibits(board, folder) + drawn.get(board.file_name, []) + common
        section = Section(board.title, exhibits=exhibits)
        within = {
            "view": ("board", "Leaderboard"),
            "splits": (board.splits_name, board.splits_name),
            "shots": (str(board.shots), shots_name(board.shots)),
        }
        yield View(place | within, section, experiment, board)

    paper, leakage = _paper_section(experiment, columns), leakage_section(experiment)
    for section in (paper, leakage):
        section.exhibits = [one.within(folder) for one in section.exhibits]
    paper.exhibits += (one for own in drawn.values() for one in own)
    for view, section in (
        (("paper", "For a paper"), paper),
        (("leakage", "Scores by overlap"), leakage),
    ):
        if section.exhibits:
            yield View(place | {"view": view}, section, experiment)


def _board_exhibits(board: Board, folder: str) -> list[Exhibit]:
    exhibits = [
        Exhibit(table, members=[(board, row) for row in rows]).within(folder)
        for rows, table in board_tables.board_tables(board)
    ]
    exhibits += _reported([board])
    if (classes := board_tables.class_table(board)).rows:
        exhibits.append(Exhibit(classes).within(folder))
    return exhibits


def _board_figures(columns: Sequence[Board], folder: str) -> dict[str, list[Exhibit]]:
    """For each number of shots, those of the first board. Keys are the boards' file names."""
    found: dict[str, list[Exhibit]] = {}
    by_shots = grouped((board for board in columns if board.main_rows), lambda board: board.shots)
    for board, *_ in by_shots.values():
        section, suffix = Section(""), f"_{board.shots}shot" if found else ""
        section.add(paper_tables.tiou_table(board, f"map_by_tiou{suffix}"), figures.against_tiou)
        section.add(paper_tables.error_table(board, f"errors{suffix}"), figures.errors)
        if not found:
            split, _, seed = min(board.keys)
            title = f"{board.experiment.title}: two episodes, {shots_name(board.shots)}"
            caption = f"The truth and each method's best detections, on {split} with seed {seed}."
            table = ReportTable("figure5_timelines", title, caption, [])
            section.exhibits.append(Exhibit(table, partial(timelines, board), shown=False))
        found[board.file_name] = [one.within(folder) for one in section.exhibits]
    return found


def _paper_section(experiment: Experiment, columns: Sequence[Board]) -> Section:
    section = Section("tables and figures for a paper")
    if columns:
        section.exhibits += map(Exhibit, paper_tables.main_tables(columns))
        metrics = experiment.metrics
        section.add(paper_tables.spread_table(columns), partial(figures.spread, metrics[0]))
        section.add(ablations.variants_table(experiment))
        for table in ablations.ablation_tables(experiment):
            section.add(table, partial(figures.ablation, metrics))
        if logs := curves.logs_of(columns[0]):
            title = f"{experiment.title}: training curves, {columns[0].title}"
            table = ReportTable("training_curves", title, "Of each method's first run.", [])
            section.exhibits.append(Exhibit(table, partial(curves.curves, logs), shown=False))
    return section


def _reported(boards: Sequence[Board]) -> list[Exhibit]:
    return [Exhibit(one.table) for one in REPORTED if any(map(one.applies_to, boards))]


def _blind_view(boards: Sequence[Board], folders: _Folders) -> View:
    members, table = board_tables.blind_table(boards)
    text = "blind never sees a frame, so it shows what a score is worth on these episodes."
    exhibits = [Exhibit(table, members=members), *_reported(boards)]
    for experiment in dict.fromkeys(board.experiment for board in boards):
        gaps = [] if experiment.features else leakage_section(experiment).exhibits
        folder = folders.of(experiment) if gaps else ""
        exhibits += (Exhibit(one.table).within(folder) for one in gaps)
    # These data sets are in no other menu, so the tab names them, without their versions.
    first, *others = {board.experiment.conditions.dataset_name.split()[0] for board in boards}
    title = "Blind only" if others else f"{first} (blind only)"
    return View({"track": ("blind", title)}, Section(title, [text], exhibits=exhibits))


def _study_views(
    studies: Sequence[Section], experiments: Sequence[Experiment], folders: _Folders
) -> Iterator[View]:
    track = {"track": ("studies", "Leakage studies")}
    for study in studies:
        folder = folders.new(study.folder)
        study.exhibits = [one.within(folder) for one in study.exhibits]
        yield View(track | {"study": (folder, study.name)}, study)
    missing = Section("Missing videos")
    missing.add(shared_episode_table(experiments))
    if missing.exhibits:
        yield View(track | {"study": ("missing-videos", missing.title)}, missing)


def _about() -> Section:
    """It links to the F-PAD paper's table, so that every report has that file."""
    return Section(
        "How to read", exhibits=[Exhibit(one.table, shown=False) for one in REPORTED[:1]]
    )


def _notes(experiments: Sequence[Experiment]) -> list[str]:
    notes = []
    for experiment in experiments:
        for result, path in (run for entry in experiment.entries for run in entry.replaced):
            notes.append(
                f"{path.name} is left out: there is a newer result of the same entry "
                f"({label_of(result.method)}, {result.split.name}, "
                f"{shots_name(result.episodes.shots)}, seed {result.episodes.seed})."
            )
        if alike := [entry.label for entry in experiment.entries if entry.shares_name]:
            notes.append(
                f"{experiment.conditions.dataset_name}: {', '.join(alike)} differ in revision, "
                "code or config, so they stand apart."
            )
        if experiment.suffix.startswith(" #"):
            notes.append(
                f"{experiment.title}: these runs differ from others of that name in their "
                "features, classes, annotations or videos, so they stand apart."
            )
    return list(dict.fromkeys(notes))
