"""Which tables and figures a set of results gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from matplotlib.figure import Figure

from fpad_bench.common.progress import with_progress as progress
from fpad_bench.report import figures, leakage, score_tables
from fpad_bench.report.boards import Board, boards_of
from fpad_bench.report.canvas import Picture, picture
from fpad_bench.report.collection import Setting, Track, cell_of, identity, slug, tracks_of
from fpad_bench.report.example_figure import timelines
from fpad_bench.report.published import reported_table
from fpad_bench.report.shared_episodes import shared_episode_table
from fpad_bench.report.tables import Table
from fpad_bench.results.result import Run

Drawing = Callable[[figures.Rows, Figure], None]


@dataclass
class Section:
    """One folder of tables and figures. The page has the boards, the pictures and the `shown`."""

    title: str
    folder: str = ""
    setting: Setting | None = None
    features: list[str] = field(default_factory=list)
    boards: list[tuple[Board, Table]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    shown: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)

    def add(self, table: Table, draw: Drawing | None = None, *, show: bool = False) -> None:
        if table.rows:
            self.tables.append(table._replace(name=self.folder + table.name))
            self.shown += self.tables[-1:] * show
            if draw:
                self.draw(table.name, table.title, partial(draw, table.rows))

    def draw(self, name: str, title: str, draw: Callable[[Figure], None]) -> None:
        self.pictures.append(picture(self.folder + name, title, draw))


@dataclass
class Contents:
    sections: list[Section]
    notes: list[str]


def contents_of(runs: Sequence[Run]) -> Contents:
    tracks = tracks_of(runs)
    studies = leakage.studies_of(tracks)
    sections: list[Section] = []

    def section(title: str, of: list[Track], name: str) -> Section:
        setting = of[0].setting
        kinds = ["development"] * setting.development + ["self-reported"] * setting.self_reported
        stem = slug("-".join([setting.dataset, name, *kinds]))
        # Some file systems ignore case.
        taken = {one.folder.lower() for one in sections}
        names = (f"{stem}{f'-{n}' * (n > 1)}/" for n in range(1, len(taken) + 2))
        folder = next(name for name in names if name.lower() not in taken)
        sections.append(Section(title, folder, setting, [one.features_name for one in of]))
        return sections[-1]

    for track in progress(tracks, "Drawing"):
        study = next((study for study in studies if study.tracks[0] is track), None)
        if study and len(study.tracks) > 1:
            _add_study(section(study.title, study.tracks, "backbones"), study)
        own = section(track.title, [track], track.features_name)
        _add_track(own, track)
        if study and len(study.tracks) == 1:
            _add_study(own, study)
    sections.append(Section("Apart from the rankings"))
    sections[-1].add(shared_episode_table(tracks), show=True)
    sections[-1].add(reported_table(), show=True)
    return Contents(sections, _notes(tracks))


def _add_track(section: Section, track: Track) -> None:
    boards = boards_of(track)
    for board in boards:
        section.add(score_tables.board_table(board))
        section.boards.append((board, section.tables[-1]))
    if leakage.is_repeat(track):
        return
    section.add(score_tables.table_1(track))
    section.add(score_tables.comparison_table(boards))
    for table in score_tables.ablation_tables(track):
        section.add(table, figures.ablation)
    if single := next((b for b in boards if len(b.splits) == 1 and b.main_rows), None):
        title = f"{track.title}: Figure 5, the best detections and their scores, {single.title}"
        section.draw("figure5_timelines", title, partial(timelines, single))
    section.add(score_tables.spread_table(track), figures.spread)
    section.add(score_tables.tiou_table(boards[0]), figures.against_tiou)
    section.add(score_tables.error_table(boards[0]), figures.errors)
    section.add(leakage.gap_table(track), figures.split_gap, show=True)


def _add_study(section: Section, study: leakage.Study) -> None:
    section.add(leakage.backbone_table(study), figures.paired_backbones, show=True)
    section.add(leakage.class_table(study), figures.class_ap)
    section.add(leakage.share_table(study), figures.against_overlap)


def _notes(tracks: Sequence[Track]) -> list[str]:
    notes = []
    for track in tracks:
        entries = {identity(entry.method): entry for entry in track.entries}
        for result, path in track.runs:
            split, shots, seed = cell = cell_of(result)
            if entries[identity(result.method)].runs[cell].result.metrics != result.metrics:
                notes.append(
                    f"{path.name} is left out: a newer result has the same code and settings "
                    f"({result.method.name}, {split}, {shots}-shot, seed {seed})."
                )
        if twins := [entry.label for entry in track.entries if entry.has_namesake]:
            notes.append(
                f"{track.title}: {', '.join(twins)} differ in code or recipe, so stand apart."
            )
    return list(dict.fromkeys(notes))
