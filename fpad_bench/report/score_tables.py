"""The tables of one track."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from fpad_bench.report.boards import Board, Row, family_of, split_families
from fpad_bench.report.collection import (
    METRICS,
    Entry,
    Track,
    by_split,
    counted,
    grouped,
    identity,
    label_of,
    leakage_status,
    map_of,
    slug,
)
from fpad_bench.report.tables import Score, Table
from fpad_bench.results.result import Result

ERROR_KINDS = ("correct", "duplicate", "wrong class", "bad boundary", "background")
_PAPERS_ABLATIONS = {"adaptation_weight": "figure3_", "proposal_threshold": "figure4_"}
_SCORES = "mAP at tIoU 0.5, and its average over 0.5 to 0.95."
_SD = "± is the sample standard deviation."


def board_table(board: Board) -> Table:
    return Table(
        f"leaderboard_{board.shots}shot_{slug('-'.join(board.splits))}",
        f"{board.track.title}: {board.title}",
        f"{_SCORES} Brackets are 95% intervals over query videos and seeds. A rank is one plus "
        "the number of entries that are significantly better in pooled mAP at 0.5.",
        [_board_row(row) for row in board.rows],
    )


def _board_row(row: Row) -> dict[str, Any]:
    cells: dict[str, Any] = {"rank": row.rank, "method": row.entry.label}
    for metric in METRICS:
        cells[f"{metric} @0.5"] = row.score(metric)
        cells[f"{metric} avg"] = Score(spread(row.results, metric, average=True).value)
    notes = [f"incomplete: lacks {row.lacks}"] * bool(row.lacks) + ["variant"] * row.variant
    if row.entry.blind and row.comparable and not row.rank and not row.variant:
        notes.append("run by the harness")
    return cells | {"leakage": leakage_status(row.results), "note": "; ".join(notes)}


def comparison_table(boards: Sequence[Board]) -> Table:
    rows = [
        {"episodes": board.title, "method": first.entry.label, "less": second.entry.label}
        | {f"{metric} @0.5": difference for metric, difference in differences.items()}
        | {"significant": "yes" if differences["pooled"].significant else "no"}
        for board in boards
        for first, second, differences in board.comparisons
    ]
    caption = "Differences on the same episodes, with 95% intervals. Significance is of pooled mAP."
    return Table("comparisons", f"{boards[0].track.title}: paired tests", caption, rows)


def spread(results: Sequence[Result], metric: str, average: bool = False) -> Score:
    """Over the splits' means, or over the seeds of a single split."""
    values = [[map_of(one, metric, average) for one in own] for own in by_split(results)]
    return Score.of(values[0] if len(values) == 1 else map(np.mean, values))


def _spreads(results: Sequence[Result]) -> dict[str, Any]:
    splits = len(by_split(results))
    return {
        f"{metric} {name}": spread(results, metric, name == "avg")
        for metric in METRICS
        for name in ("@0.5", "avg")
    } | {"over": counted(splits, "split") if splits > 1 else counted(len(results), "seed")}


def main_entries(track: Track) -> list[Entry]:
    return [entry for entry in track.entries if not entry.varies(track.entries)]


def _by_shots(track: Track, splits: Sequence[str]) -> Iterator[tuple[Entry, int, list[Result]]]:
    for entry in main_entries(track):
        cells = (cell for cell in entry.runs if cell.split in splits)
        for shots, own in sorted(grouped(cells, lambda cell: cell.shots).items()):
            yield entry, shots, entry.results(own)


def table_1(track: Track) -> Table:
    rows = [
        {"method": f"{entry.label}@{shots}", "split": first}
        | _spreads(results)
        | {"leakage": leakage_status(results)}
        for first, *_ in split_families(track).values()
        for entry, shots, results in _by_shots(track, [first])
    ]
    caption = f"{_SCORES} A method's @K is its shots. The paper reports episode mAP. {_SD}"
    return Table("table1", f"{track.title}: Table 1", caption, rows)


def spread_table(track: Track) -> Table:
    """The first split over its seeds, then each kind of split over its splits."""
    families = list(split_families(track).values())
    rows = {}
    for names in (families[0][:1], *families):
        for entry, shots, results in _by_shots(track, names):
            group = results[0].split.name
            group = f"{family_of(group)}*" if len(by_split(results)) > 1 else group
            naming = {"method": entry.label, "shots": shots, "splits": group}
            rows[entry, shots, group] = naming | _spreads(results)
    title = f"{track.title}: Figure 6, spread over seeds and splits"
    return Table("figure6_spread", title, f"{_SCORES} {_SD}", list(rows.values()))


def ablation_tables(track: Track) -> Iterator[Table]:
    """One for each setting in which alone some entries differ, on the cells that they share."""
    for name in sorted({name for entry in track.entries for name in entry.method.changed_settings}):
        rows: list[dict[str, Any]] = []
        rest = {e: identity(e.method, name) for e in track.entries if name in e.method.settings}
        for entries in grouped(rest, rest.get).values():
            rows += _ablation_rows(name, entries)
        if rows:
            file = _PAPERS_ABLATIONS.get(name, "ablation_") + slug(name)
            figure = f"Figure {file[6]}, " * (name in _PAPERS_ABLATIONS)
            yield Table(file, f"{track.title}: {figure}{name}", f"{_SCORES} {_SD}", rows)


def _ablation_rows(name: str, entries: list[Entry]) -> Iterator[dict[str, Any]]:
    def value(entry: Entry) -> Any:
        own = entry.method.settings[name]
        return own if type(own) in (int, float) else str(own)

    entries = sorted(entries, key=lambda entry: (isinstance(value(entry), str), value(entry)))
    for split, shots in sorted({cell[:2] for entry in entries for cell in entry.runs}):
        held = {e: {cell for cell in e.runs if cell[:2] == (split, shots)} for e in entries}
        held = {entry: cells for entry, cells in held.items() if cells}
        if len(held) > 1 and (shared := set.intersection(*held.values())):
            series = f"{label_of(entries[0].method, name)}@{shots}, {split}"
            for entry in held:
                row = {"method": series, "setting": name, "value": value(entry)}
                yield row | _spreads(entry.results(shared))


def tiou_table(board: Board) -> Table:
    rows = []
    for metric in METRICS:
        for row in board.main_rows:
            maps = [[getattr(r.metrics, metric).map for r in own] for own in by_split(row.results)]
            means = np.mean([np.mean(own, axis=0) for own in maps], axis=0).tolist()
            tious = row.results[0].metrics.pooled.tiou
            scores = {f"{tiou:g}": Score(mean) for tiou, mean in zip(tious, means, strict=False)}
            rows.append({"method": row.entry.label, "metric": metric} | scores)
    title = f"{board.track.title}: mAP against tIoU, {board.title}"
    return Table("map_by_tiou", title, "Means over splits and seeds.", rows)


def error_table(board: Board) -> Table:
    rows = []
    for row in board.main_rows:
        counts = [msgspec.structs.astuple(result.analysis.errors) for result in row.results]
        *kinds, missed, instances = np.sum(counts, axis=0).tolist()
        shares = {k: Score(n / max(sum(kinds), 1)) for k, n in zip(ERROR_KINDS, kinds, strict=True)}
        rows.append(
            {"method": row.entry.label, **shares, "missed": Score(missed / max(instances, 1))}
        )
    return Table(
        "errors",
        f"{board.track.title}: where the errors come from, {board.title}",
        "Shares of each class's best detections, as many as it has instances, at tIoU 0.5. "
        "Missed is the share of instances that no detection hits, whatever its score.",
        rows,
    )
