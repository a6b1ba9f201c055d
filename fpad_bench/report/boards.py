"""Leaderboards: a track's entries on one number of shots and one set of splits, ranked."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

from fpad_bench.common.errors import examples
from fpad_bench.metrics.intervals import Estimate, Sample, estimate
from fpad_bench.report.collection import METRICS, Cell, Entry, Track, by_split, grouped, sample_of
from fpad_bench.results.result import Result
from fpad_bench.splits.split import published_folder

SEEDS = (0, 1, 2)
RANDOM = "randomSplit"


@dataclass
class Row:
    """A `variant` changes settings of another row's method. `lacks` makes a row incomplete."""

    entry: Entry
    results: list[Result]
    comparable: bool
    variant: bool
    lacks: str
    rank: int | None = None

    def samples(self, metric: str) -> list[Sample]:
        return [sample_of(results, metric) for results in by_split(self.results)]

    def score(self, metric: str) -> Estimate:
        found = estimate(self.samples(metric))
        return Estimate(found.value, max(found.low, 0.0), min(found.high, 1.0))


class Comparison(NamedTuple):
    """`first` less `second`, by metric."""

    first: Row
    second: Row
    differences: dict[str, Estimate]


@dataclass
class Board:
    """Comparable rows are scored on exactly `cells`."""

    track: Track
    shots: int
    splits: list[str]
    cells: set[Cell]
    rows: list[Row]
    comparisons: list[Comparison]

    @property
    def title(self) -> str:
        return f"{self.shots}-shot, {', '.join(sorted({cell.split for cell in self.cells}))}"

    @property
    def main_rows(self) -> list[Row]:
        return [row for row in self.rows if row.comparable and not row.variant]


def family_of(split: str) -> str:
    """Splits 1 to 3 of one recipe are one kind."""
    return re.sub(rf"({RANDOM}|^dev)[1-3]$", r"\1", split)


def split_families(track: Track) -> dict[str, list[str]]:
    """The splits at hand by kind, the random ones first."""
    names = sorted({cell.split for entry in track.entries for cell in entry.runs})
    return grouped(sorted(names, key=lambda name: family_of(name) != RANDOM), family_of)


def boards_of(track: Track) -> list[Board]:
    """For each kind of split, a board of them all and then one of each."""
    sighted = [entry for entry in track.entries if not entry.blind] or track.entries
    cells = {cell for entry in sighted for cell in entry.runs}
    boards = []
    for family, names in split_families(track).items():
        for shots in sorted({cell.shots for cell in cells}):
            held = [name for name in names if any(cell[:2] == (name, shots) for cell in cells)]
            whole = sorted({*held, *_published(track.setting.dataset, family)})
            for splits in [whole] * (len(held) > 1) + [[name] for name in held]:
                boards.append(_board(track, shots, splits, sighted))
    return boards


@cache
def _published(dataset: str, family: str) -> list[str]:
    files = published_folder().glob("*/*.json")
    return [f.stem for f in files if f.parent.name == dataset and family_of(f.stem) == family]


def _board(track: Track, shots: int, splits: list[str], sighted: list[Entry]) -> Board:
    wanted = {Cell(split, shots, seed) for split in splits for seed in SEEDS}
    held = {
        entry: cells
        for entry in track.entries
        if (cells := {cell for cell in entry.runs if cell.shots == shots and cell.split in splits})
    }
    offers = [held[entry] for entry in sighted if entry in held and not entry.varies(held)]
    offers = offers or list(held.values())
    # As much of the protocol as any entry has, then what most entries have.
    shared = max(
        offers + [cells & wanted for cells in offers if cells & wanted],
        key=lambda cells: (len(cells & wanted), sum(cells <= one for one in offers), len(cells)),
    )
    rows = []
    for entry, cells in held.items():
        variant = entry.varies(held)
        comparable = shared <= cells
        if comparable or not variant or len(splits) == 1:
            results = entry.results(shared if comparable else cells)
            rows.append(Row(entry, results, comparable, variant, _lacks((wanted | shared) - cells)))
    rows.sort(key=lambda row: (not row.comparable, -row.score("pooled").value))
    board = Board(track, shots, splits, shared, rows, _comparisons(rows))
    _rank(board)
    return board


def _lacks(cells: set[Cell]) -> str:
    parts = []
    for split, lacking in grouped(sorted(cells), lambda cell: cell.split).items():
        seeds = tuple(cell.seed for cell in lacking)
        some = f" seed{'s' * (len(seeds) > 1)} {examples(seeds)}"
        parts.append(split + some * (seeds != SEEDS))
    return "; ".join(parts)


def _comparisons(rows: list[Row]) -> list[Comparison]:
    """A variant is compared with its own method only."""
    found = []
    for first, second in combinations([row for row in rows if row.comparable], 2):
        kin = first.entry.method.name == second.entry.method.name
        if first.variant + second.variant <= kin:
            differences = {
                metric: estimate(
                    list(map(Sample.minus, first.samples(metric), second.samples(metric)))
                )
                for metric in METRICS
            }
            found.append(Comparison(first, second, differences))
    return found


def _rank(board: Board) -> None:
    apart = board.track.setting.self_reported
    ranked = [row for row in board.main_rows if not (apart and row.entry.blind)]
    for row in ranked:
        row.rank = 1
    for first, second, differences in board.comparisons:
        if first.rank and second.rank and differences["pooled"].low > 0:
            second.rank += 1
