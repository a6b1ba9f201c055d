"""A part of a report: some tables and figures that share a folder, and a view on the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fpad_bench.report.boards.board import Board, Row
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.canvas import Canvas
from fpad_bench.report.leakage.own_studies import OwnStudy
from fpad_bench.report.tables import ReportTable, Rows


class Exhibit(NamedTuple):
    """A table, its figure, or both. The page prints the table only if it is `shown`.

    In a table of entries, `members` has the board and row behind each of its rows.
    `drawn` is the path, without a suffix, of a figure that is stored already.
    """

    table: ReportTable
    draw: Callable[[Canvas], None] | None = None
    shown: bool = True
    members: Sequence[tuple[Board, Row]] = ()
    drawn: Path | None = None

    @property
    def has_figure(self) -> bool:
        return bool(self.draw or self.drawn)

    def within(self, folder: str) -> "Exhibit":
        return self._replace(table=self.table._replace(name=f"{folder}/{self.table.name}"))


@dataclass(eq=False)
class Section:
    """`text` is plain paragraphs for the page.

    A study also has a short `name` for the page's menu and a `folder` for its files. The
    experiments that it `replaces` get no boards, and the page lists their result files with it.
    """

    title: str
    text: Sequence[str] = ()
    name: str = ""
    folder: str = ""
    replaces: Sequence[Experiment] = ()
    own_study: OwnStudy | None = None
    exhibits: list[Exhibit] = field(default_factory=list)

    def add(
        self,
        table: ReportTable,
        draw: Callable[[Rows, Canvas], None] | None = None,
        *,
        show: bool = False,
    ) -> None:
        """Add a table that has rows, and the figure that `draw` makes of them.

        The table's title and caption are the figure's too. A table without a figure is shown.
        """
        if table.rows:
            drawing = partial(draw, table.rows) if draw else None
            self.exhibits.append(Exhibit(table, drawing, show or not draw))
